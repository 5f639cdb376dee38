#include "catalog/holds.h"

#include <fmt/format.h>

#include "base/log.h"
#include "base/text.h"
#include "catalog/context.h"
#include "catalog/placement.h"
#include "catalog/settings.h"

namespace sluice::catalog {
namespace {

constexpr Duration kStagedLife = std::chrono::hours(24);
// For clocks that differ, and for requests that began before the change.
constexpr Duration kHoldMargin = std::chrono::minutes(1);

// Why the files must stay, or "" if they may go.
std::string_view ReasonToKeep(const Context& context, const Directory& directory,
                              const Entity& entry) {
  const auto& dropped = entry.as<DroppedDetail>();
  const Location& location = dropped.last.location;
  const Entity* catalog = directory.Find(dropped.catalog);
  if (catalog != nullptr && !IsAllowed(context, *catalog, location)) {
    return "the location is no longer among the catalog's allowed locations";
  }
  bool shared = false;
  const auto check = [&](const Entity& other) {
    if (other.kind == Kind::kNamespace) {
      shared |= location.Contains(*other.location());
    } else if (other.kind != Kind::kDropped) {
      shared = true;
    } else if (other.id != entry.id) {
      const auto& neighbour = other.as<DroppedDetail>();
      shared |= neighbour.was_dropped() || neighbour.last.uuid != dropped.last.uuid;
    }
  };
  directory.ForEachAround(location, check);
  directory.ForEachInside(location, check);
  return shared ? "the location is shared with another table, view or namespace" : "";
}

void RecordPurge(Context& context, const DroppedDetail& dropped, std::string_view kept_because) {
  std::string record = AuditTrail::Begin("purge");
  AppendObject(record, {.kind = dropped.kind, .levels = dropped.levels, .name = dropped.name});
  AppendMember(record, "scope", dropped.last.location.uri());
  AppendMember(record, "outcome", kept_because.empty() ? "deleted" : "skipped");
  if (!kept_because.empty()) {
    AppendMember(record, "reason", kept_because);
    Log(LogLevel::kWarning, "purge skipped",
        {{"location", dropped.last.location.uri()}, {"reason", kept_because}});
  }
  context.trail.Append(record);
}

}  // namespace

EntityPtr HoldLocation(const Context& context, Transaction& transaction, const Entity& tabular,
                       Leaving how) {
  const Directory& directory = transaction.directory();
  const Entity& catalog = *directory.CatalogOf(tabular);
  const std::int64_t now_ms = NowMs();
  const auto& last = tabular.as<TabularDetail>();
  DroppedDetail dropped{
      .last = last,
      .kind = tabular.kind,
      .former_id = tabular.id,
      .catalog = catalog.id,
      .namespace_id = tabular.parent,
      .levels = ObjectName::Of(directory, tabular).levels,
      .name = tabular.name,
      .storage = catalog.as<CatalogDetail>().storage,
      .restorable_until_ms = how == Leaving::kForGood ? 0 : now_ms + UndoPeriod(catalog).count(),
      .held_until_ms = now_ms + (context.options.credential_life + kHoldMargin).count(),
      .purge = how == Leaving::kToBePurged && last.gc_enabled};

  Entity entry = directory.Get(tabular.project).NewChild(Kind::kDropped, "");
  entry.name = DroppedPrefix(catalog.id, dropped.levels, dropped.name) + std::to_string(entry.id);
  entry.due_ms = DueTime(dropped);
  entry.detail = std::move(dropped);
  return transaction.Insert(std::move(entry));
}

std::int64_t DueTime(const DroppedDetail& dropped) {
  return dropped.purge ? dropped.restorable_until_ms
                       : std::max(dropped.restorable_until_ms, dropped.held_until_ms);
}

std::string DroppedPrefix(Id catalog) { return fmt::format("{}/", catalog); }

std::string DroppedPrefix(Id catalog, const std::vector<std::string>& levels,
                          std::string_view name) {
  std::string prefix = DroppedPrefix(catalog);
  for (const std::string& level : levels) prefix += PercentEncode(level) + '/';
  return prefix + PercentEncode(name) + '@';
}

std::string StagedPrefix(Id principal, Id namespace_id, std::string_view name) {
  return fmt::format("{}/{}/{}@", principal, namespace_id, PercentEncode(name));
}

std::int64_t StagedDueTime() { return NowMs() + kStagedLife.count(); }

const Entity* SecurableOf(const Directory& directory, Id table) {
  const Entity* entity = directory.Find(table);
  if (entity == nullptr || entity->kind != Kind::kStaged) return entity;
  return directory.Find(entity->as<StagedDetail>().namespace_id);
}

Task<> Purge(Context& context, Id dropped_id) {
  const auto turn = co_await context.entity_turns.Take(std::to_string(dropped_id));

  // Durably marked first, so that no register or undrop can take files that are going.
  EntityPtr entry;
  StoragePtr storage;
  std::string_view kept_because;
  co_await context.metastore.Write([&](Transaction& transaction) {
    const Directory& directory = transaction.directory();
    const Entity* current = directory.Find(dropped_id);
    entry = nullptr;
    if (current == nullptr || !current->as<DroppedDetail>().purge) return;
    kept_because = ReasonToKeep(context, directory, *current);
    Entity marked = *current;
    auto& dropped = marked.as<DroppedDetail>();
    dropped.purging = dropped.purging || kept_because.empty();
    dropped.restorable_until_ms = std::min(dropped.restorable_until_ms, NowMs());
    marked.due_ms = DueTime(dropped);
    const Entity* catalog = directory.Find(dropped.catalog);
    storage = catalog != nullptr ? catalog->as<CatalogDetail>().storage : dropped.storage;
    entry = transaction.Update(std::move(marked));
  });
  if (!entry) co_return;

  const Location& location = *entry->location();
  if (kept_because.empty()) {
    co_await context.PoolFor(location).Run(
        [&] { context.storage.StoreFor(*storage, location)->DeleteUnder(location); });
  }
  RecordPurge(context, entry->as<DroppedDetail>(), kept_because);

  co_await context.metastore.Write([&](Transaction& transaction) {
    if (transaction.directory().Find(dropped_id) == nullptr) return;
    Entity done = *entry;
    auto& dropped = done.as<DroppedDetail>();
    dropped.purge = false;
    dropped.held_until_ms = std::max(dropped.held_until_ms, NowMs() + kHoldMargin.count());
    done.due_ms = DueTime(dropped);
    transaction.Update(std::move(done));
  });
}

}  // namespace sluice::catalog
