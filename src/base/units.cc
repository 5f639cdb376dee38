#include "base/units.h"

#include <initializer_list>
#include <utility>

#include "base/text.h"

namespace sluice {
namespace {

using Unit = std::pair<std::string_view, std::int64_t>;

std::optional<std::int64_t> ParseQuantity(std::string_view text,
                                          std::initializer_list<Unit> units) {
  constexpr std::int64_t kMax = std::int64_t{1} << 48;  // leaves room to add it to a time
  const std::size_t digits = std::min(text.find_first_not_of("0123456789"), text.size());
  const auto count = ParseInteger(text.substr(0, digits));
  if (count == 0 && digits == text.size()) return 0;
  for (const auto& [name, factor] : units) {
    if (count && *count <= kMax / factor && EqualsIgnoreCase(Trim(text.substr(digits)), name)) {
      return *count * factor;
    }
  }
  return std::nullopt;
}

}  // namespace

std::optional<Duration> ParseDuration(std::string_view text) {
  return ParseQuantity(text,
                       {{"ms", 1}, {"s", 1000}, {"m", 60'000}, {"h", 3'600'000}, {"d", 86'400'000}})
      .transform([](std::int64_t ms) { return Duration(ms); });
}

std::optional<std::size_t> ParseSize(std::string_view text) {
  return ParseQuantity(text,
                       {{"", 1}, {"B", 1}, {"KiB", kKiB}, {"MiB", kMiB}, {"GiB", kKiB * kMiB}});
}

}  // namespace sluice
