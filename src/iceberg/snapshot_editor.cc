#include "iceberg/snapshot_editor.h"

#include <algorithm>
#include <limits>
#include <ranges>

#include "base/error.h"
#include "base/text.h"

namespace sluice::iceberg {
namespace {

constexpr std::string_view kMain = "main";

// The Java library cannot load a table whose log steps back by more than a minute.
constexpr std::int64_t kMaxSkewMs = 50'000;

std::int64_t NotNegative(const Input& number) {
  if (number.Long() < 0) number.Reject("must not be negative");
  return number.Long();
}

void CheckSnapshot(const Input& snapshot, int format_version) {
  snapshot.OptionalLong("parent-snapshot-id");
  snapshot.OptionalString("key-id");
  if (const auto schema_id = snapshot.Find("schema-id")) schema_id->Int();
  for (const std::string_view key : {"sequence-number", "first-row-id", "added-rows"}) {
    if (const auto number = snapshot.Find(key)) NotNegative(*number);
  }
  snapshot.OptionalStringMap("summary");
  if (format_version == 1 && !snapshot.Find("manifest-list") && snapshot.Find("manifests")) {
    snapshot["manifests"].Strings();
  } else {
    snapshot["manifest-list"].String();
  }
}

// Readers take an explicit null for a malformed value.
json::object WithoutNulls(const json::object& object) {
  json::object kept;
  for (const auto& [key, value] : object) {
    if (!value.is_null()) kept[key] = value;
  }
  return kept;
}

}  // namespace

json::object ReadRef(std::string_view name, const Input& ref) {
  const std::string type = ToLower(ref["type"].String());
  if (type != "branch" && type != "tag") ref["type"].Reject(R"(must be "branch" or "tag")");
  if (name == kMain && type != "branch") ref["type"].Reject("must be \"branch\" for main");
  json::object checked{{"snapshot-id", ref["snapshot-id"].Long()}, {"type", type}};
  for (const std::string_view key :
       {"min-snapshots-to-keep", "max-snapshot-age-ms", "max-ref-age-ms"}) {
    const auto limit = ref.Find(key);
    if (!limit) continue;
    if (key == "min-snapshots-to-keep") limit->Int();
    if (limit->Long() <= 0) limit->Reject("must be greater than 0");
    if (type == "tag" && key != "max-ref-age-ms") limit->Reject("does not apply to a tag");
    checked[key] = limit->Long();
  }
  return checked;
}

bool SnapshotEditor::Exists(std::int64_t snapshot_id) {
  if (removed_.contains(snapshot_id)) return false;
  if (added_at_ms_.contains(snapshot_id)) return true;
  if (!known_) {
    const auto ids =
        draft_.history(History::kSnapshots) | std::views::transform(&HistoryEntry::snapshot_id);
    known_.emplace(ids.begin(), ids.end(), ids.size());
  }
  return known_->contains(snapshot_id);
}

void SnapshotEditor::AddSnapshot(const Input& snapshot) {
  const int format_version = draft_["format-version"].Int();
  CheckSnapshot(snapshot, format_version);
  const Input id = snapshot["snapshot-id"];
  if (id.Long() == -1) id.Reject("must not be -1, which stands for no snapshot");
  if (Exists(id.Long()) || removed_.contains(id.Long())) {
    id.Reject(fmt::format("names a snapshot that already exists: {}", id.Long()));
  }
  if (format_version >= 2) AdvanceSequenceNumber(snapshot);
  if (format_version >= 3) AdvanceRowId(snapshot);

  json::object stored = WithoutNulls(snapshot.Object());
  if (format_version == 1) stored.erase("sequence-number");
  const std::int64_t timestamp_ms = snapshot["timestamp-ms"].Long();
  draft_.Append(History::kSnapshots, id.Long(), timestamp_ms, stored);
  added_at_ms_.emplace(id.Long(), timestamp_ms);
}

void SnapshotEditor::AdvanceSequenceNumber(const Input& snapshot) {
  const std::int64_t number = snapshot.OptionalLong("sequence-number").value_or(0);
  const std::int64_t last = draft_["last-sequence-number"].Long();
  // A replace starts a history of its own and cannot be rebased, so its number may be stale.
  const bool is_replace = !can_rebase_ && !snapshot.Find("parent-snapshot-id");
  if (number <= last && !is_replace) {
    Fail(ErrorKind::kCommitFailed,
         "Cannot add snapshot with sequence number {} older than last sequence number {}", number,
         last);
  }
  draft_.Set("last-sequence-number", std::max(number, last));
}

void SnapshotEditor::AdvanceRowId(const Input& snapshot) {
  const std::int64_t first = snapshot["first-row-id"].Long();
  const Input rows = snapshot["added-rows"];
  const std::int64_t next = draft_["next-row-id"].Long();
  if (first < next) {
    Fail(ErrorKind::kCommitFailed,
         "Cannot add a snapshot, first-row-id is behind table next-row-id: {} < {}", first, next);
  }
  if (rows.Long() > std::numeric_limits<std::int64_t>::max() - first) {
    rows.Reject("takes row ids past 64 bits");
  }
  draft_.Set("next-row-id", first + rows.Long());
}

void SnapshotEditor::RemoveSnapshots(const Input& ids) {
  for (const Input& id : ids.Items()) {
    if (Exists(id.Long())) removed_.insert(id.Long());
  }
}

void SnapshotEditor::SetRef(const Input& update) {
  const std::string_view name = update["ref-name"].String();
  json::object ref = ReadRef(name, update);
  const Input id = update["snapshot-id"];
  if (!Exists(id.Long())) id.Reject(fmt::format("names an unknown snapshot: {}", id.Long()));
  json::value& slot = draft_.EditObject("refs")[name];
  if (slot == ref) return;
  slot = std::move(ref);
  if (name == kMain) {
    draft_.Set("current-snapshot-id", id.Long());
    main_moves_.push_back(id.Long());
  }
}

void SnapshotEditor::RemoveRef(std::string_view name) {
  if (draft_.EditObject("refs").erase(name) != 0 && name == kMain) {
    draft_.Set("current-snapshot-id",
               draft_["format-version"].Int() >= 3 ? json::value() : json::value(-1));
  }
}

void SnapshotEditor::SetStatistics(std::string_view list, const Input& file) {
  file["statistics-path"].String();
  file["file-size-in-bytes"].Long();
  if (list == "statistics") {
    file["file-footer-size-in-bytes"].Long();
    for (const Input& blob : file["blob-metadata"].Items()) {
      blob["type"].String();
      blob["snapshot-id"].Long();
      blob["sequence-number"].Long();
      for (const Input& field : blob["fields"].Items()) field.Int();
      blob.OptionalStringMap("properties");
    }
  }
  statistics_[list][file["snapshot-id"].Long()] = file.value();
}

void SnapshotEditor::RemoveStatistics(std::string_view list, std::int64_t snapshot_id) {
  statistics_[list][snapshot_id] = nullptr;
}

void SnapshotEditor::Finish() {
  if (!removed_.empty()) FinishRemovals();
  FinishLog();
  FinishStatistics();
}

void SnapshotEditor::FinishRemovals() {
  std::erase_if(draft_.EditHistory(History::kSnapshots),
                [&](const HistoryEntry& entry) { return removed_.contains(entry.snapshot_id); });
  std::vector<std::string> dangling;
  for (const auto& [name, ref] : draft_.EditObject("refs")) {
    if (removed_.contains(ref.at("snapshot-id").as_int64())) dangling.emplace_back(name);
  }
  for (const std::string& name : dangling) RemoveRef(name);
  for (const std::int64_t id : removed_) {
    RemoveStatistics("statistics", id);
    RemoveStatistics("partition-statistics", id);
  }
}

void SnapshotEditor::FinishLog() {
  const auto current = draft_.Find("current-snapshot-id").transform(&Input::Long);
  for (const std::int64_t id : main_moves_) {
    const auto added = added_at_ms_.find(id);
    const bool is_new = added != added_at_ms_.end();
    if (is_new && id != current && !removed_.contains(id)) continue;  // no reader ever saw it

    // A writer's clock is believed only as far as the table stays loadable.
    std::int64_t at_ms = is_new ? added->second : now_ms_;
    if (at_ms > now_ms_ + kMaxSkewMs) at_ms = now_ms_;
    const auto& log = draft_.history(History::kSnapshotLog);
    if (!log.empty() && at_ms + kMaxSkewMs < log.back().timestamp_ms) {
      at_ms = std::max(now_ms_, log.back().timestamp_ms);
    }
    draft_.Append(History::kSnapshotLog, id, at_ms, {{"timestamp-ms", at_ms}, {"snapshot-id", id}});
  }
  if (removed_.empty()) return;

  // A log with a gap would answer time travel with the wrong snapshot, so it starts after the gap.
  auto& log = draft_.EditHistory(History::kSnapshotLog);
  const auto gap = std::ranges::find_if(log.rbegin(), log.rend(), [&](const HistoryEntry& entry) {
    return !Exists(entry.snapshot_id);
  });
  log.erase(log.begin(), gap.base());
}

void SnapshotEditor::FinishStatistics() {
  for (auto& [list, changes] : statistics_) {
    json::array files;
    const auto existing = draft_.Find(list);
    for (const Input& file : existing ? existing->Items() : std::vector<Input>()) {
      if (!changes.contains(file["snapshot-id"].Long())) files.push_back(file.value());
    }
    for (json::value& file : changes | std::views::values) {
      if (!file.is_null()) files.push_back(std::move(file));
    }
    if (existing || !files.empty()) draft_.Set(list, std::move(files));
  }
}

}  // namespace sluice::iceberg
