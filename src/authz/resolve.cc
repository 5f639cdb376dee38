#include "authz/resolve.h"

namespace sluice {

Resolution Resolve(const Directory& directory, const Entity& project, const ObjectName& name) {
  Resolution at{.deepest = &directory.Get(project.id)};
  const auto descend = [&](Kind kind, std::string_view part) {
    if (part.empty() || !at.found()) return;
    const Entity* child = directory.FindChild(at.deepest->id, kind, part);
    if (child == nullptr) {
      at.first_missing = part;
      return;
    }
    at.deepest = child;
    ++at.depth;
    if (kind == Kind::kCatalog) at.catalog = child;
  };
  descend(Kind::kCatalog, name.catalog);
  for (const std::string& level : name.levels) descend(Kind::kNamespace, level);
  descend(name.kind, name.name);
  return at;
}

}  // namespace sluice
