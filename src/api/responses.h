#pragma once

#include <string>
#include <utility>

#include "base/json.h"
#include "http/message.h"

namespace sluice::api {

inline http::Response JsonText(std::string text, int status = 200) {
  http::Response response{.status = status, .lead = std::move(text)};
  constexpr std::size_t kTypicalHeaderBytes = 256;
  response.headers.reserve(kTypicalHeaderBytes);
  response.AddHeader("Content-Type", "application/json");
  return response;
}

inline http::Response JsonResponse(const json::object& body, int status = 200) {
  return JsonText(json::serialize(body), status);
}

inline http::Response EmptyResponse(int status = 204) { return {.status = status}; }

}  // namespace sluice::api
