#include "authn/secrets.h"

#include "base/crypto.h"
#include "base/error.h"
#include "metastore/object_name.h"

namespace sluice {

ClientCredentials ClientCredentials::Generate() {
  return {.client_id = RandomHex(8), .client_secret = RandomHex(24)};
}

void CheckClientId(std::string_view client_id, std::string_view field) {
  CheckName(client_id, field);
  if (client_id.contains(':')) Reject("Field '{}' must not hold a colon", field);
}

Secret HashSecret(std::string_view secret) {
  std::string salt = RandomHex(16);
  std::string hash = Sha256Hex(salt + std::string(secret));
  return {.id = NewId(), .salt = std::move(salt), .hash = std::move(hash)};
}

const Secret* MatchSecret(const PrincipalDetail& principal, std::string_view secret) {
  for (const Secret& known : principal.secrets) {
    if (SecretsEqual(known.hash, Sha256Hex(known.salt + std::string(secret)))) return &known;
  }
  return nullptr;
}

}  // namespace sluice
