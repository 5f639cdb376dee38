#include "api/rate_limiter.h"

#include "base/error.h"

namespace sluice::api {

void RateLimiter::Admit(Id principal) {
  if (rate_ == 0) return;
  constexpr std::chrono::nanoseconds kSecond = std::chrono::seconds(1);
  const auto now = std::chrono::steady_clock::now();
  const std::scoped_lock lock(mutex_);
  auto& busy_until = busy_until_[principal];
  const auto next = std::max(busy_until, now) + kSecond / rate_;
  if (next > now + kSecond) {
    Fail(ErrorKind::kRateLimited, "The limit of {} requests a second has been reached", rate_);
  }
  busy_until = next;
}

}  // namespace sluice::api
