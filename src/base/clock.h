#pragma once

#include <chrono>
#include <cstdint>

namespace sluice {

using Duration = std::chrono::milliseconds;

// Milliseconds since the Unix epoch.
inline std::int64_t NowMs() {
  return duration_cast<Duration>(std::chrono::system_clock::now().time_since_epoch()).count();
}

}  // namespace sluice
