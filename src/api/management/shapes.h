#pragma once

// The management API's JSON, as Apache Polaris defines it.

#include <string_view>
#include <vector>

#include "base/json.h"
#include "catalog/grants.h"
#include "catalog/identities.h"
#include "http/message.h"

namespace sluice::api {

// A catalog, principal, principal role or catalog role.
json::object Describe(const Entity& entity);
json::object Describe(const catalog::PrincipalWithSecret& principal);
json::object Describe(const catalog::GrantedPrivilege& grant);

http::Response ListOf(std::string_view key, const std::vector<EntityPtr>& entities);

catalog::GrantedPrivilege ReadGrant(const Input& grant, std::string catalog);

}  // namespace sluice::api
