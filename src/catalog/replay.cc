#include "catalog/replay.h"

#include "base/error.h"
#include "catalog/context.h"
#include "catalog/holds.h"

namespace sluice::catalog {

Task<Replay> FindReplay(Context& context, const Caller& caller, const IdempotencyKey& key) {
  Replay replay;
  replay.turn =
      co_await context.entity_turns.Take(fmt::format("{}/{}", caller.principal->id, key.key));
  // An earlier attempt whose outcome was unknown may be in the log and not yet in the directory.
  if (context.metastore.in_doubt()) co_await context.metastore.Write([](Transaction&) {});
  context.metastore.Read([&](const Directory& directory) {
    const Entity* receipt = directory.FindChild(caller.principal->id, Kind::kReceipt, key.key);
    if (receipt == nullptr) return;
    if (receipt->as<ReceiptDetail>().fingerprint != key.fingerprint) {
      Fail(ErrorKind::kUnprocessable, "The Idempotency-Key {} was used for another request",
           key.key);
    }
    context.authorizer.ConfirmReplay(directory, caller, receipt->as<ReceiptDetail>());
    replay.receipt = receipt->shared_from_this();
  });
  co_return replay;
}

Task<Loaded> LoadSubject(Context& context, const Replay& replay) {
  const auto& receipt = replay.receipt->as<ReceiptDetail>();
  Loaded loaded;
  context.metastore.Read([&](const Directory& directory) {
    const Entity* subject = directory.Find(receipt.subject);
    const Entity* within = SecurableOf(directory, receipt.subject);
    if (subject != nullptr && subject->kind == Kind::kDropped) {
      within = directory.Find(subject->as<DroppedDetail>().catalog);
    }
    if (subject == nullptr || within == nullptr) {
      Fail(ErrorKind::kNoSuchTable,
           "The request succeeded, but its table or view no longer exists");
    }
    loaded.entity = subject->shared_from_this();
    loaded.catalog = directory.CatalogOf(*within)->shared_from_this();
  });
  if (const TabularDetail* tabular = loaded.tabular()) {
    const Kind kind = loaded.entity->kind == Kind::kView ? Kind::kView : Kind::kTable;
    loaded.metadata =
        co_await context.metadata.Get(*loaded.catalog->as<CatalogDetail>().storage, kind, *tabular);
  } else {
    loaded.metadata = std::make_shared<const Metadata>(iceberg::Document::Parse(receipt.response));
  }
  co_return loaded;
}

}  // namespace sluice::catalog
