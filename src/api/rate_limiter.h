#pragma once

#include <boost/unordered/unordered_flat_map.hpp>
#include <chrono>
#include <cstdint>
#include <mutex>

#include "base/ids.h"

namespace sluice::api {

// Holds each principal to a rate, allowing a burst of one second's worth. Thread-safe.
class RateLimiter {
 public:
  // 0 is no limit.
  explicit RateLimiter(std::int64_t requests_per_second) : rate_(requests_per_second) {}

  // Throws kRateLimited.
  void Admit(Id principal);

 private:
  const std::int64_t rate_;
  std::mutex mutex_;
  boost::unordered_flat_map<Id, std::chrono::steady_clock::time_point> busy_until_;
};

}  // namespace sluice::api
