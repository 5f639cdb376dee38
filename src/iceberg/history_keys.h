#pragma once

#include <algorithm>
#include <array>
#include <optional>
#include <string_view>

#include "iceberg/document.h"

namespace sluice::iceberg {

// In the order of History.
inline constexpr std::array<std::string_view, kHistoryCount> kHistoryKeys = {
    "snapshots", "snapshot-log", "metadata-log"};

inline std::optional<History> HistoryNamed(std::string_view key) {
  const auto* found = std::ranges::find(kHistoryKeys, key);
  if (found == kHistoryKeys.end()) return std::nullopt;
  return static_cast<History>(found - kHistoryKeys.begin());
}

}  // namespace sluice::iceberg
