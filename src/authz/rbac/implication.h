#pragma once

#include "metastore/entity.h"

namespace sluice::rbac {

// Everything that holding `granted` satisfies, themselves included.
PrivilegeSet Expand(const PrivilegeSet& granted);

// Whether the management API lets `privilege` be granted on an entity of this kind.
bool IsGrantable(Privilege privilege, Kind kind);

// True if any of `held` concerns namespaces, tables, views or policies, and not just management.
bool ReachesContent(const PrivilegeSet& held);

}  // namespace sluice::rbac
