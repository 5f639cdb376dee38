// Reading table metadata.

#include "iceberg/table_metadata.h"

#include <boost/unordered/unordered_flat_set.hpp>
#include <span>

#include "base/error.h"
#include "iceberg/layout.h"
#include "iceberg/schema.h"
#include "iceberg/snapshot_editor.h"
#include "iceberg/table_editor.h"

namespace sluice::iceberg {
namespace {

void FillInFormat1(Draft& draft, std::string_view uuid) {
  draft.SetIfAbsent("table-uuid", json::string(uuid));
  if (!draft.Find("schemas")) {
    json::object schema = draft["schema"].Object();
    draft.Set("current-schema-id", schema.emplace("schema-id", 0).first->value());
    draft.EditArray("schemas").push_back(std::move(schema));
  }
  if (!draft.Find("partition-specs")) {
    draft.Set("default-spec-id", 0);
    draft.EditArray("partition-specs")
        .push_back({{"spec-id", 0}, {"fields", draft["partition-spec"].value()}});
  }
  draft["partition-specs"].Items();
  std::int32_t highest = kFirstPartitionFieldId - 1;
  for (json::value& spec : draft.EditArray("partition-specs")) {
    std::int32_t last = kFirstPartitionFieldId - 1;
    json::array fields = ReadPartitionFields(Input(spec, "partition-specs[]")["fields"], last);
    spec.at("fields") = std::move(fields);
    highest = std::max(highest, last);
  }
  draft.SetIfAbsent("last-partition-id", highest);
  if (!draft.Find("sort-orders")) {
    draft.Set("default-sort-order-id", kUnsortedOrderId);
    draft.EditArray("sort-orders")
        .push_back({{"order-id", kUnsortedOrderId}, {"fields", json::array()}});
  }
  MirrorFormat1Fields(draft);
}

void CheckStructure(Draft& draft) {
  for (const Input& schema : draft["schemas"].Items()) IndexSchema(schema, kMaxFormatVersion);
  std::int32_t last_partition_id = draft["last-partition-id"].Int();
  for (const Input& spec : draft["partition-specs"].Items()) {
    ReadPartitionFields(spec["fields"], last_partition_id);
  }
  for (const Input& order : draft["sort-orders"].Items()) ReadSortFields(order["fields"]);
  NumberedList(draft, kSchemas).Resolve(draft["current-schema-id"]);
  NumberedList(draft, kPartitionSpecs).Resolve(draft["default-spec-id"]);
  NumberedList(draft, kSortOrders).Resolve(draft["default-sort-order-id"]);
}

void CheckSnapshots(Draft& draft) {
  boost::unordered_flat_set<std::int64_t> ids;
  for (const HistoryEntry& snapshot : draft.history(History::kSnapshots)) {
    if (!ids.insert(snapshot.snapshot_id).second) {
      Reject("Field 'snapshots' lists snapshot {} twice", snapshot.snapshot_id);
    }
  }
  const std::int64_t current =
      draft.Find("current-snapshot-id").transform(&Input::Long).value_or(-1);
  draft.SetIfAbsent("refs", json::object());
  const Input refs = draft["refs"];
  if (current != -1 && !refs.Find("main")) {
    draft.EditObject("refs")["main"] = {{"snapshot-id", current}, {"type", "branch"}};
  }
  for (const auto& [name, value] : refs.Object()) {
    ReadRef(name, refs[name]);
    const Input id = refs[name]["snapshot-id"];
    if (!ids.contains(id.Long()))
      id.Reject(fmt::format("names an unknown snapshot: {}", id.Long()));
    if (name == "main" && id.Long() != current) id.Reject("differs from 'current-snapshot-id'");
  }
}

// Never throws for an entry that lacks the text: it runs after commits too.
std::vector<std::string> TextOfEach(std::span<const HistoryEntry> entries, std::string_view key) {
  std::vector<std::string> texts;
  for (const HistoryEntry& entry : entries) {
    const json::value parsed = ParseJson(entry.json);
    const json::value* text = parsed.as_object().if_contains(key);
    if (text != nullptr && text->is_string()) texts.emplace_back(text->get_string());
  }
  return texts;
}

}  // namespace

DocumentPtr ParseTableMetadata(std::string_view text, std::string_view uuid) {
  const DocumentPtr document = Document::Parse(text);
  Draft draft(document);
  const int format_version = ReadFormatVersion(draft["format-version"]);
  if (format_version == 1) FillInFormat1(draft, uuid);
  if (format_version >= 2) draft["last-sequence-number"].Long();
  if (format_version >= 3) draft["next-row-id"].Long();
  ReadUuid(draft["table-uuid"]);
  draft["location"].String();
  draft["last-updated-ms"].Long();
  draft["last-column-id"].Int();
  if (const auto properties = draft.Find("properties")) properties->StringMap();
  if (const auto keys = draft.Find("encryption-keys")) {
    for (const Input& key : keys->Items()) key["key-id"].String();
  }
  CheckStructure(draft);
  CheckSnapshots(draft);
  return draft.Changed() ? draft.Finish() : document;
}

DocumentPtr WithReferencedSnapshotsOnly(const DocumentPtr& table) {
  Draft draft(table);
  boost::unordered_flat_set<std::int64_t> referenced;
  for (const auto& [name, ref] : draft["refs"].Object()) {
    referenced.insert(ref.at("snapshot-id").as_int64());
  }
  std::erase_if(draft.EditHistory(History::kSnapshots),
                [&](const HistoryEntry& entry) { return !referenced.contains(entry.snapshot_id); });
  return draft.Changed() ? draft.Finish() : table;
}

std::vector<std::string> ReferencedManifestLists(const DocumentPtr& table) {
  const DocumentPtr referenced = WithReferencedSnapshotsOnly(table);
  return TextOfEach(referenced->history(History::kSnapshots), "manifest-list");
}

std::vector<std::string> EvictedMetadataFiles(const Document& before, const Document& after) {
  const auto& old_log = before.history(History::kMetadataLog);
  const std::size_t kept = after.history(History::kMetadataLog).size() - 1;
  return TextOfEach(std::span(old_log).first(old_log.size() - std::min(kept, old_log.size())),
                    "metadata-file");
}

}  // namespace sluice::iceberg
