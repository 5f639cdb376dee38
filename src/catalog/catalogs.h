#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "authz/permit.h"
#include "base/task.h"
#include "catalog/options.h"

namespace sluice::catalog {

inline constexpr const char* kBaseLocationProperty = "default-base-location";

// Those whose properties the caller may read.
std::vector<EntityPtr> ListCatalogs(Context& context, const Permit<Action::kListCatalogs>& permit);

// `properties` hold the base location. An empty list of allowed locations stands for just that.
Task<EntityPtr> CreateCatalog(Context& context, Permit<Action::kCreateCatalog> permit,
                              std::string name, Properties properties, StorageConfig storage);

struct CatalogUpdate {
  std::int64_t current_version = 0;
  std::optional<Properties> properties;
  // Storage settings aim the server's own requests and keys, so they take a permit of their own.
  std::optional<std::pair<Permit<Action::kSetCatalogStorage>, StorageConfig>> storage;
};

Task<EntityPtr> UpdateCatalog(Context& context, Permit<Action::kUpdateCatalog> permit,
                              CatalogUpdate update);

Task<> DropCatalog(Context& context, Permit<Action::kDropCatalog> permit);

}  // namespace sluice::catalog
