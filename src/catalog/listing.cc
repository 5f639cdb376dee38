#include "catalog/listing.h"

#include <algorithm>
#include <ranges>

#include "catalog/context.h"

namespace sluice::catalog {

Page<std::string> List(
    Context& context,
    const Permit<Action::kListNamespaces, Action::kListTables, Action::kListViews>& permit,
    const PageRequest& request) {
  const Kind kind = permit.action() == Action::kListNamespaces ? Kind::kNamespace
                    : permit.action() == Action::kListTables   ? Kind::kTable
                                                               : Kind::kView;
  return context.metastore.Read([&](const Directory& directory) {
    const Entity& parent = context.authorizer.Confirm(directory, permit);
    const auto visible = Authorizer::VisibleChildren(directory, permit, kind);
    if (!visible)
      return TakePage<std::string>(directory.Children(parent.id, kind, request.from), request.size);
    const auto first = std::ranges::lower_bound(*visible, request.from, NameBefore, &Entity::name);
    return TakePage<std::string>(std::ranges::subrange(first, visible->end()), request.size);
  });
}

}  // namespace sluice::catalog
