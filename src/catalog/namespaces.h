#pragma once

#include <string>
#include <vector>

#include "authz/permit.h"
#include "base/task.h"
#include "catalog/options.h"

namespace sluice::catalog {

// A namespace and its properties, with its location among them, as Iceberg clients read it.
json::object DescribeNamespace(const ObjectName& name, const Entity& entity);

// The permit is on the parent. Returns the new namespace's description.
Task<json::object> CreateNamespace(Context& context, Permit<Action::kCreateNamespace> permit,
                                   std::string name, Properties properties);

// Returns which keys were updated, removed and missing.
Task<json::object> UpdateNamespace(Context& context, Permit<Action::kUpdateNamespace> permit,
                                   Properties updates, std::vector<std::string> removals);

Task<> DropNamespace(Context& context, Permit<Action::kDropNamespace> permit);

}  // namespace sluice::catalog
