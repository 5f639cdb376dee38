#include "metastore/privilege.h"

#include <algorithm>
#include <array>

namespace sluice {
namespace {

constexpr std::array<std::string_view, kPrivilegeCount> kNames = {
#define SLUICE_NAME(enumerator, name) name,
    SLUICE_PRIVILEGES(SLUICE_NAME)
#undef SLUICE_NAME
};

}  // namespace

std::string_view NameOf(Privilege privilege) { return kNames[std::to_underlying(privilege)]; }

std::optional<Privilege> PrivilegeNamed(std::string_view name) {
  const auto* found = std::ranges::find(kNames, name);
  if (found == kNames.end()) return std::nullopt;
  return static_cast<Privilege>(found - kNames.begin());
}

}  // namespace sluice
