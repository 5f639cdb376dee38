#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "authn/caller.h"
#include "authn/secrets.h"
#include "base/cache.h"
#include "base/clock.h"
#include "metastore/metastore.h"

namespace sluice {

// Issues Sluice's own tokens, and tells who holds one. Thread-safe.
class Authenticator {
 public:
  // `secret_key` is the server's; the signing key is derived from it.
  Authenticator(const Metastore& metastore, std::string_view secret_key, Duration token_life);

  // Both throw kUnauthenticated. They leave the caller's request id empty.
  Caller FromToken(std::string_view token);
  Caller FromSecret(const ClientCredentials& credentials) const;

  bool KnowsClient(std::string_view client_id) const;

  // False once tokens have been renewed for a day without the secret being shown again.
  static bool MayRenew(const Caller& caller);

  std::string IssueToken(const Caller& caller, std::optional<std::vector<std::string>> roles) const;
  Duration token_life() const { return token_life_; }

 private:
  struct TextHash : boost::hash<std::string_view> {
    using is_transparent = void;
  };

  const Metastore& metastore_;
  const std::string signing_key_;
  const Duration token_life_;
  Cache<std::string, Claims, TextHash> verified_;
};

}  // namespace sluice
