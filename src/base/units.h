#pragma once

#include <cstddef>
#include <optional>
#include <string_view>

#include "base/clock.h"

namespace sluice {

inline constexpr std::size_t kKiB = 1024;
inline constexpr std::size_t kMiB = kKiB * kKiB;

// A whole number and one of ms, s, m, h, d: "90s", "7d".
std::optional<Duration> ParseDuration(std::string_view text);

// A whole number of bytes, or of KiB, MiB or GiB: "8MiB".
std::optional<std::size_t> ParseSize(std::string_view text);

}  // namespace sluice
