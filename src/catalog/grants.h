#pragma once

// Who holds which roles, and which privileges a catalog role holds.

#include <string>
#include <vector>

#include "authz/permit.h"
#include "base/task.h"
#include "catalog/options.h"

namespace sluice::catalog {

// The permit is on the role. `holder` names a principal for a principal role, and a principal role
// for a catalog role.
Task<> AssignRole(Context& context,
                  Permit<Action::kAssignPrincipalRole, Action::kAssignCatalogRole> permit,
                  std::string holder);
Task<> UnassignRole(Context& context,
                    Permit<Action::kUnassignPrincipalRole, Action::kUnassignCatalogRole> permit,
                    std::string holder);

// The roles that the permit's object holds: a principal's, or a principal role's in `catalog`.
std::vector<EntityPtr> RolesHeld(Context& context, const Permit<Action::kListAssignments>& permit,
                                 const std::string& catalog = {});

// The principals or principal roles that hold the permit's role.
std::vector<EntityPtr> HoldersOf(
    Context& context, const Permit<Action::kListAssignments, Action::kListGrants>& permit);

struct GrantedPrivilege {
  ObjectName object;
  Privilege privilege;
};

// The permit is on the catalog role.
std::vector<GrantedPrivilege> ListGrants(Context& context,
                                         const Permit<Action::kListGrants>& permit);

// The permit is on the object that the privilege is about.
Task<> AddGrant(Context& context, Permit<Action::kAddGrant> permit, std::string catalog_role,
                Privilege privilege);
Task<> RevokeGrant(Context& context, Permit<Action::kRevokeGrant> permit, std::string catalog_role,
                   Privilege privilege);

// Refuses a change that has left nobody able to manage access to `catalog`.
void RequireAdministrator(const Directory& directory, const Entity& catalog);

}  // namespace sluice::catalog
