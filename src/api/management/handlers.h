#pragma once

// The handlers of the management API.

#include "api/call.h"

namespace sluice::api {

Answer ListCatalogs(Call& call);
Answer CreateCatalog(Call& call);
Answer UpdateCatalog(Call& call);
Answer DropCatalog(Call& call);

Answer CreatePrincipal(Call& call);
Answer RotateSecret(Call& call);
Answer ResetSecret(Call& call);

Answer ListRolesOfPrincipal(Call& call);
Answer ListCatalogRolesOfRole(Call& call);
Answer ListPrincipalsOfRole(Call& call);
Answer ListRolesOfCatalogRole(Call& call);
Answer AssignPrincipalRole(Call& call);
Answer UnassignPrincipalRole(Call& call);
Answer AssignCatalogRole(Call& call);
Answer UnassignCatalogRole(Call& call);
Answer ListGrants(Call& call);
Answer AddGrant(Call& call);
Answer RevokeGrant(Call& call);

}  // namespace sluice::api
