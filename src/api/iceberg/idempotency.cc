#include "api/iceberg/idempotency.h"

#include "api/iceberg/results.h"
#include "api/responses.h"
#include "base/crypto.h"
#include "base/error.h"
#include "catalog/replay.h"

namespace sluice::api {

std::optional<IdempotencyKey> ReadIdempotencyKey(const http::Request& request) {
  const std::string_view header = request.Header("Idempotency-Key");
  if (header.empty()) return std::nullopt;
  const auto key = ParseUuid(header);
  if (!key) Reject("The header Idempotency-Key must be a UUID");
  return IdempotencyKey(*key, Sha256Hex(fmt::format("{} {} {}", request.method, request.target,
                                                    Sha256Hex(request.body))));
}

Answer AnswerOnce(Call& call, const Route& route, const IdempotencyKey& key) {
  const catalog::Replay replay = co_await catalog::FindReplay(call.context(), call.caller(), key);
  if (!replay.receipt) co_return co_await route.handler(call);
  if (route.replay == Replay::kEmpty) co_return EmptyResponse();
  if (route.replay == Replay::kStoredBody) {
    co_return JsonText(replay.receipt->as<ReceiptDetail>().response);
  }
  catalog::Loaded loaded = co_await catalog::LoadSubject(call.context(), replay);
  if (route.replay == Replay::kCommit) co_return MetadataResult(loaded);
  ObjectName name = call.InPath(Kind::kNamespace)
                        .name.Child(loaded.entity->kind == Kind::kView ? Kind::kView : Kind::kTable,
                                    ReadName(call.Body()["name"]));
  co_return co_await NewObjectResult(call, std::move(loaded), std::move(name));
}

}  // namespace sluice::api
