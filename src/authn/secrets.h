#pragma once

#include <string>
#include <string_view>

#include "metastore/entity.h"

namespace sluice {

struct ClientCredentials {
  std::string client_id;
  std::string client_secret;

  static ClientCredentials Generate();
};

// Rejects an id that clients could not send. `field` names it in the refusal.
void CheckClientId(std::string_view client_id, std::string_view field);

Secret HashSecret(std::string_view secret);

// The principal's secret that matches, or null.
const Secret* MatchSecret(const PrincipalDetail& principal, std::string_view secret);

}  // namespace sluice
