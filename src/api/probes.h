#pragma once

#include <optional>

#include "audit/trail.h"
#include "http/handler.h"

namespace sluice::api {

// What is served without a token: the version, and whether the server is alive and ready.
// By itself, the handler of the management listener.
class Probes final : public http::Handler {
 public:
  explicit Probes(const AuditTrail& trail) : trail_(trail) {}

  // Empty if the request is not for a probe.
  std::optional<http::Response> Answer(const http::Request& request) const;

  Task<http::Response> Handle(const http::Request& request) override;
  http::Response Refuse(const Error& error) override;

 private:
  const AuditTrail& trail_;
};

}  // namespace sluice::api
