#pragma once

#include <string_view>

#include "audit/trail.h"
#include "authn/authenticator.h"
#include "http/message.h"

namespace sluice::api {

inline constexpr std::string_view kTokenPath = "/api/catalog/v1/oauth/tokens";

// OAuth2 client credentials and token exchange. Refusals have the flat shape of RFC 6749.
http::Response AnswerTokenRequest(const http::Request& request, std::string_view request_id,
                                  Authenticator& authenticator, AuditTrail& trail);

}  // namespace sluice::api
