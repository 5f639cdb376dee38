#pragma once

#include <cstddef>
#include <cstdint>

#include "base/units.h"

namespace sluice::api {

struct Limits {
  std::size_t max_body_bytes = 8 * kMiB;
  std::int64_t requests_per_second = 0;  // for each principal; 0 is no limit
};

}  // namespace sluice::api
