#include "iceberg/resend.h"

#include <algorithm>
#include <ranges>

#include "base/error.h"
#include "iceberg/table_editor.h"

namespace sluice::iceberg {
namespace {

bool AddsSnapshot(const Input& update) { return update["action"].String() == "add-snapshot"; }

bool Holds(const Document& table, const Input& sent) {
  const auto& snapshots = table.history(History::kSnapshots);
  const auto entry =
      std::ranges::find(snapshots, sent["snapshot-id"].Long(), &HistoryEntry::snapshot_id);
  if (entry == snapshots.end() || entry->timestamp_ms != sent["timestamp-ms"].Long()) return false;
  const json::value stored = ParseJson(entry->json);
  const Input found(stored);
  const auto sequence = found.OptionalLong("sequence-number");  // format 1 stores none
  return found.OptionalString("manifest-list") == sent.OptionalString("manifest-list") &&
         found.OptionalLong("parent-snapshot-id") == sent.OptionalLong("parent-snapshot-id") &&
         (!sequence || sequence == sent.OptionalLong("sequence-number"));
}

// True if the ref is at the snapshot that `update` sets, or at a descendant of it.
bool RefHasPassed(const Document& table, const Input& update) {
  const json::value refs = table.Get("refs");
  const auto ref = Input(refs).Find(update["ref-name"].String());
  std::optional<std::int64_t> at = ref ? ref->OptionalLong("snapshot-id") : std::nullopt;
  const std::int64_t wanted = update["snapshot-id"].Long();
  for (const HistoryEntry& entry : table.history(History::kSnapshots) | std::views::reverse) {
    if (!at || at == wanted) break;
    if (entry.snapshot_id != at) continue;
    const json::value snapshot = ParseJson(entry.json);
    at = Input(snapshot).OptionalLong("parent-snapshot-id");
  }
  return at == wanted;
}

bool AllApplied(const Input& request, const CommitBase& base) {
  // Each costs a pass over the snapshots, and no engine's commit has many.
  constexpr int kMaxSnapshotUpdates = 32;
  int snapshot_updates = 0;
  TableEditor editor(base.document, base, false);
  for (const Input& update : ReadUpdates(request)) {
    const bool sets_ref = update["action"].String() == "set-snapshot-ref";
    if (!sets_ref && !AddsSnapshot(update)) {
      editor.Apply(update);
    } else if (++snapshot_updates > kMaxSnapshotUpdates ||
               !(sets_ref ? RefHasPassed(*base.document, update)
                          : Holds(*base.document, update["snapshot"]))) {
      return false;
    }
  }
  return editor.Finish() == base.document;
}

}  // namespace

// Commits are atomic, so one of its snapshots is enough.
bool HasLanded(const Input& request, const DocumentPtr& table) {
  const std::vector<Input> updates = ReadUpdates(request);
  const auto addition = std::ranges::find_if(updates, AddsSnapshot);
  return addition != updates.end() && Holds(*table, (*addition)["snapshot"]);
}

void RequireAllApplied(const Input& request, const CommitBase& base) {
  std::string doubt = "the table differs from what the rest of it asks";
  try {
    if (AllApplied(request, base)) return;
  } catch (const Error& error) {
    doubt = error.what();
  }
  Fail(ErrorKind::kOutcomeUnknown, "a commit's snapshot is in the table already, but {}", doubt);
}

}  // namespace sluice::iceberg
