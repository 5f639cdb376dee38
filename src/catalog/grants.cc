#include "catalog/grants.h"

#include <algorithm>
#include <ranges>

#include "authz/rbac/implication.h"
#include "base/error.h"
#include "catalog/builtins.h"
#include "catalog/context.h"
#include "catalog/write.h"

namespace sluice::catalog {
namespace {

const Entity& Child(const Directory& directory, Id parent, Kind kind, const std::string& name) {
  const Entity* child = directory.FindChild(parent, kind, name);
  if (child == nullptr) FailAsMissing({.kind = kind, .catalog = name, .name = name});
  return *child;
}

struct Assignment {
  const Entity& holder;
  Privilege usage;
};

Assignment AssignmentOf(const Write& write, const std::string& holder) {
  const bool of_catalog = write.object.kind == Kind::kCatalogRole;
  return {Child(write.directory, write.object.project,
                of_catalog ? Kind::kPrincipalRole : Kind::kPrincipal, holder),
          of_catalog ? Privilege::kCatalogRoleUsage : Privilege::kPrincipalRoleUsage};
}

template <class Ids>
std::vector<EntityPtr> InNameOrder(const Directory& directory, const Ids& ids) {
  std::vector<EntityPtr> entities;
  for (const Id id : ids) entities.push_back(directory.Get(id).shared_from_this());
  std::ranges::sort(entities, NameBefore, &Entity::name);
  return entities;
}

}  // namespace

Task<> AssignRole(Context& context,
                  Permit<Action::kAssignPrincipalRole, Action::kAssignCatalogRole> permit,
                  std::string holder) {
  co_await Transact(context, permit, [&](Write& write) {
    const Assignment assignment = AssignmentOf(write, holder);
    write.transaction.Grant(write.object, assignment.holder.id, assignment.usage);
  });
}

Task<> UnassignRole(Context& context,
                    Permit<Action::kUnassignPrincipalRole, Action::kUnassignCatalogRole> permit,
                    std::string holder) {
  co_await Transact(context, permit, [&](Write& write) {
    const Entity& role = write.object;
    const Assignment assignment = AssignmentOf(write, holder);
    if (role.kind == Kind::kPrincipalRole && IsBuiltIn(role) && IsBuiltIn(assignment.holder)) {
      Reject("The role '{}' cannot be taken from '{}'", role.name, holder);
    }
    if (!write.transaction.Revoke(role, assignment.holder.id, assignment.usage)) {
      Fail(ErrorKind::kGrantNotFound, "'{}' does not hold the role '{}'", holder, role.name);
    }
    if (permit.catalog()) RequireAdministrator(write.directory, *permit.catalog());
  });
}

std::vector<EntityPtr> RolesHeld(Context& context, const Permit<Action::kListAssignments>& permit,
                                 const std::string& catalog) {
  return context.metastore.Read([&](const Directory& directory) {
    const Entity& holder = context.authorizer.Confirm(directory, permit);
    const Id owner = catalog.empty() ? holder.project
                                     : Child(directory, holder.project, Kind::kCatalog, catalog).id;
    return InNameOrder(directory, directory.grants().RolesOf(holder.id, owner));
  });
}

std::vector<EntityPtr> HoldersOf(
    Context& context, const Permit<Action::kListAssignments, Action::kListGrants>& permit) {
  return context.metastore.Read([&](const Directory& directory) {
    const auto grantee = [](const Entity* grant) { return grant->as<GrantDetail>().grantee; };
    return InNameOrder(directory, directory.Children(permit.object().id, Kind::kGrant) |
                                      std::views::transform(grantee));
  });
}

std::vector<GrantedPrivilege> ListGrants(Context& context,
                                         const Permit<Action::kListGrants>& permit) {
  return context.metastore.Read([&](const Directory& directory) {
    std::vector<GrantedPrivilege> grants;
    for (const Id id : directory.grants().GrantsTo(permit.object().id)) {
      const Entity& grant = directory.Get(id);
      grants.emplace_back(ObjectName::Of(directory, directory.Get(grant.parent)),
                          grant.as<GrantDetail>().privilege);
    }
    return grants;
  });
}

Task<> AddGrant(Context& context, Permit<Action::kAddGrant> permit, std::string catalog_role,
                Privilege privilege) {
  if (!rbac::IsGrantable(privilege, permit.object().kind)) {
    Reject("Field 'grant.privilege' is {}, which cannot be granted on a {}", NameOf(privilege),
           NameOf(permit.object().kind));
  }
  co_await Transact(context, permit, [&](Write& write) {
    const Entity& role =
        Child(write.directory, permit.catalog()->id, Kind::kCatalogRole, catalog_role);
    write.transaction.Grant(write.object, role.id, privilege);
  });
}

Task<> RevokeGrant(Context& context, Permit<Action::kRevokeGrant> permit, std::string catalog_role,
                   Privilege privilege) {
  co_await Transact(context, permit, [&](Write& write) {
    const Entity& role =
        Child(write.directory, permit.catalog()->id, Kind::kCatalogRole, catalog_role);
    if (!write.transaction.Revoke(write.object, role.id, privilege)) {
      Fail(ErrorKind::kGrantNotFound, "Catalog role '{}' has no grant of {} on {} '{}'", role.name,
           NameOf(privilege), NameOf(write.object.kind), permit.name().Display());
    }
    if (privilege == Privilege::kCatalogManageAccess) {
      RequireAdministrator(write.directory, *permit.catalog());
    }
  });
}

// A service admin can give itself any principal role, so one that has the privilege is enough.
void RequireAdministrator(const Directory& directory, const Entity& catalog) {
  for (const Entity* grant : directory.Children(catalog.id, Kind::kGrant)) {
    const auto& [role, privilege] = grant->as<GrantDetail>();
    if (privilege == Privilege::kCatalogManageAccess &&
        !directory.Children(role, Kind::kGrant).empty()) {
      return;
    }
  }
  Reject("That would leave no principal role with CATALOG_MANAGE_ACCESS on catalog '{}'",
         catalog.name);
}

}  // namespace sluice::catalog
