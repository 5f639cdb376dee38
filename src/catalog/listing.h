#pragma once

#include <cstddef>
#include <limits>
#include <string>
#include <vector>

#include "authz/permit.h"
#include "catalog/options.h"

namespace sluice::catalog {

struct PageRequest {
  std::string from;  // the first name to include, if it still exists
  std::size_t size = std::numeric_limits<std::size_t>::max();
};

struct Page {
  std::vector<EntityPtr> entities;
  std::string next;  // where the next page starts; empty after the last
};

// Fills a page from entities in name order.
template <class Range>
Page TakePage(Range&& entities, std::size_t size) {
  Page page;
  for (const Entity* entity : std::forward<Range>(entities)) {
    if (page.entities.size() == size) {
      page.next = entity->name;
      break;
    }
    page.entities.push_back(entity->shared_from_this());
  }
  return page;
}

// The children that the caller can see, in name order.
Page List(Context& context,
          const Permit<Action::kListNamespaces, Action::kListTables, Action::kListViews>& permit,
          const PageRequest& request);

}  // namespace sluice::catalog
