#include "api/paging.h"

#include "base/crypto.h"
#include "base/error.h"

namespace sluice::api {
namespace {

constexpr std::int64_t kDefaultPageSize = 1000;
constexpr std::size_t kCheckDigits = 8;

// The name to go on from, so that a page costs the same anywhere and drops do not shift it.
// The check digits only tell a token from garbage: each page is authorized by itself.
std::string TokenFor(std::string_view next) {
  return Sha256Hex(next).substr(0, kCheckDigits) + ToHex(next);
}

}  // namespace

catalog::PageRequest ReadPageRequest(const Call& call) {
  const auto size = call.Query("pageSize").transform(ParseInteger).value_or(kDefaultPageSize);
  if (!size || *size < 1) Reject("Parameter 'pageSize' must be a positive integer");
  const auto token = call.Query("pageToken");
  if (!token) return {};
  const std::string from =
      FromHex(token->substr(std::min(kCheckDigits, token->size()))).value_or("");
  if (!token->empty() && *token != TokenFor(from)) {
    Reject("Parameter 'pageToken' is not a token that this server gave out");
  }
  return {.from = from, .size = static_cast<std::size_t>(*size)};
}

void AppendNextPageToken(std::string& out, std::string_view next) {
  if (next.empty()) {
    out += R"(,"next-page-token":null)";
  } else {
    AppendMember(out, "next-page-token", TokenFor(next));
  }
}

}  // namespace sluice::api
