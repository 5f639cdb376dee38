#include "catalog/builtins.h"

namespace sluice::catalog {
namespace {

constexpr const char* kRoot = "root";
constexpr const char* kServiceAdmin = "service_admin";
constexpr const char* kCatalogAdmin = "catalog_admin";

}  // namespace

bool IsBuiltIn(const Entity& entity) {
  return (entity.kind == Kind::kPrincipal && entity.name == kRoot) ||
         (entity.kind == Kind::kPrincipalRole && entity.name == kServiceAdmin) ||
         (entity.kind == Kind::kCatalogRole && entity.name == kCatalogAdmin);
}

EntityPtr AddCatalogAdmin(Transaction& transaction, const Entity& catalog) {
  EntityPtr admin = transaction.Insert(catalog.NewChild(Kind::kCatalogRole, kCatalogAdmin));
  transaction.Grant(catalog, admin->id, Privilege::kCatalogManageAccess);
  transaction.Grant(catalog, admin->id, Privilege::kCatalogManageMetadata);
  const Entity* service_admin =
      transaction.directory().FindChild(catalog.project, Kind::kPrincipalRole, kServiceAdmin);
  transaction.Grant(*admin, service_admin->id, Privilege::kCatalogRoleUsage);
  return admin;
}

bool IsBootstrapped(const Directory& directory) {
  return directory.FindChild(kNoId, Kind::kProject, kDefaultProject) != nullptr;
}

void Bootstrap(Transaction& transaction, const ClientCredentials& root,
               const std::optional<Location>& default_catalog) {
  Entity project = Entity().NewChild(Kind::kProject, kDefaultProject);
  project.project = project.id;
  transaction.Insert(project);

  const PrincipalDetail secrets{.client_id = root.client_id,
                                .secrets = {HashSecret(root.client_secret)}};
  const EntityPtr principal =
      transaction.Insert(project.NewChild(Kind::kPrincipal, kRoot, secrets));
  const EntityPtr role = transaction.Insert(project.NewChild(Kind::kPrincipalRole, kServiceAdmin));
  transaction.Grant(project, role->id, Privilege::kServiceManageAccess);
  transaction.Grant(*role, principal->id, Privilege::kPrincipalRoleUsage);
  if (!default_catalog) return;

  const auto storage = std::make_shared<StorageConfig>();
  storage->allowed_locations.push_back(*default_catalog);
  const EntityPtr catalog = transaction.Insert(
      project.NewChild(Kind::kCatalog, kDefaultCatalog, CatalogDetail(*default_catalog, storage)));
  const EntityPtr admin = AddCatalogAdmin(transaction, *catalog);
  transaction.Grant(*catalog, admin->id, Privilege::kCatalogManageContent);
}

}  // namespace sluice::catalog
