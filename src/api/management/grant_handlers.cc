#include "api/management/handlers.h"
#include "api/management/shapes.h"
#include "api/responses.h"
#include "base/error.h"
#include "catalog/grants.h"

namespace sluice::api {
namespace {

struct GrantRequest {
  Target object;
  std::string role;
  Privilege privilege;
};

GrantRequest ReadGrantRequest(Call& call) {
  auto [object, privilege] = ReadGrant(call.Body()["grant"], call.Name("catalog"));
  const std::string role = call.Name("catalogRole");
  return {.object = {.name = std::move(object),
                     .detail = fmt::format("{} for catalog role {}", NameOf(privilege), role)},
          .role = role,
          .privilege = privilege};
}

}  // namespace

Answer ListRolesOfPrincipal(Call& call) {
  const auto permit = call.Authorize<Action::kListAssignments>(call.InPath(Kind::kPrincipal));
  co_return ListOf("roles", catalog::RolesHeld(call.context(), permit));
}

Answer ListCatalogRolesOfRole(Call& call) {
  const auto permit = call.Authorize<Action::kListAssignments>(call.InPath(Kind::kPrincipalRole));
  co_return ListOf("roles", catalog::RolesHeld(call.context(), permit, call.Name("catalog")));
}

Answer ListPrincipalsOfRole(Call& call) {
  auto permit = call.Authorize<Action::kListAssignments>(call.InPath(Kind::kPrincipalRole));
  co_return ListOf("principals", catalog::HoldersOf(call.context(), std::move(permit)));
}

Answer ListRolesOfCatalogRole(Call& call) {
  auto permit = call.Authorize<Action::kListGrants>(call.InPath(Kind::kCatalogRole));
  co_return ListOf("roles", catalog::HoldersOf(call.context(), std::move(permit)));
}

Answer AssignPrincipalRole(Call& call) {
  const std::string holder = call.Name("principal");
  const ObjectName role{.kind = Kind::kPrincipalRole,
                        .name = ReadName(call.Body()["principalRole"]["name"])};
  auto permit = call.Authorize<Action::kAssignPrincipalRole>({.name = role, .detail = holder});
  co_await catalog::AssignRole(call.context(), std::move(permit), holder);
  co_return EmptyResponse(201);
}

Answer UnassignPrincipalRole(Call& call) {
  const std::string holder = call.Name("principal");
  auto permit =
      call.Authorize<Action::kUnassignPrincipalRole>(call.InPath(Kind::kPrincipalRole, holder));
  co_await catalog::UnassignRole(call.context(), std::move(permit), holder);
  co_return EmptyResponse();
}

Answer AssignCatalogRole(Call& call) {
  const std::string holder = call.Name("principalRole");
  const ObjectName role =
      call.InPath(Kind::kCatalog)
          .name.Child(Kind::kCatalogRole, ReadName(call.Body()["catalogRole"]["name"]));
  auto permit = call.Authorize<Action::kAssignCatalogRole>({.name = role, .detail = holder});
  co_await catalog::AssignRole(call.context(), std::move(permit), holder);
  co_return EmptyResponse(201);
}

Answer UnassignCatalogRole(Call& call) {
  const std::string holder = call.Name("principalRole");
  auto permit =
      call.Authorize<Action::kUnassignCatalogRole>(call.InPath(Kind::kCatalogRole, holder));
  co_await catalog::UnassignRole(call.context(), std::move(permit), holder);
  co_return EmptyResponse();
}

Answer ListGrants(Call& call) {
  const auto permit = call.Authorize<Action::kListGrants>(call.InPath(Kind::kCatalogRole));
  json::object body;
  json::array& grants = body["grants"].emplace_array();
  for (const auto& grant : catalog::ListGrants(call.context(), permit))
    grants.push_back(Describe(grant));
  co_return JsonResponse(body);
}

Answer AddGrant(Call& call) {
  const GrantRequest grant = ReadGrantRequest(call);
  auto permit = call.Authorize<Action::kAddGrant>(grant.object);
  co_await catalog::AddGrant(call.context(), std::move(permit), grant.role, grant.privilege);
  co_return EmptyResponse(201);
}

// As in Polaris, it also takes the right to manage the role, and it too answers 201.
Answer RevokeGrant(Call& call) {
  const GrantRequest grant = ReadGrantRequest(call);
  if (call.QueryFlag("cascade")) Reject("Parameter 'cascade' is not supported: revoke each grant");
  auto permit = call.Authorize<Action::kRevokeGrant>(grant.object);
  call.Authorize<Action::kListGrants>(call.InPath(Kind::kCatalogRole));
  co_await catalog::RevokeGrant(call.context(), std::move(permit), grant.role, grant.privilege);
  co_return EmptyResponse(201);
}

}  // namespace sluice::api
