#include "iceberg/table_editor.h"

#include <algorithm>
#include <ranges>

#include "base/error.h"
#include "base/ids.h"
#include "iceberg/layout.h"
#include "iceberg/schema.h"
#include "iceberg/single_value.h"

namespace sluice::iceberg {
namespace {

constexpr std::int64_t kDefaultMetadataLogSize = 100;

}  // namespace

int ReadFormatVersion(const Input& version) {
  if (version.Int() < 1 || version.Int() > kMaxFormatVersion) {
    version.Reject(fmt::format("asks for unsupported format version {}; 1 to {} are supported",
                               version.Int(), kMaxFormatVersion));
  }
  return version.Int();
}

void MirrorFormat1Fields(Draft& draft) {
  draft.Set("schema", NumberedList(draft, kSchemas).Get(draft["current-schema-id"]).value());
  draft.Set("partition-spec",
            NumberedList(draft, kPartitionSpecs).Get(draft["default-spec-id"])["fields"].value());
}

DocumentPtr EmptyTable(int format_version) {
  Draft draft;
  draft.Set("format-version", format_version);
  draft.Set("table-uuid", nullptr);
  draft.Set("location", nullptr);
  if (format_version >= 2) draft.Set("last-sequence-number", 0);
  draft.Set("last-updated-ms", 0);
  draft.Set("last-column-id", 0);
  draft.Set("last-partition-id", kFirstPartitionFieldId - 1);
  draft.EditObject("properties");
  draft.Set("current-snapshot-id", format_version >= 3 ? json::value() : json::value(-1));
  if (format_version >= 3) draft.Set("next-row-id", 0);
  draft.EditObject("refs");
  draft.EditArray("statistics");
  draft.EditArray("partition-statistics");
  for (const History list : {History::kSnapshots, History::kSnapshotLog, History::kMetadataLog}) {
    draft.EditHistory(list);
  }
  return draft.Finish();
}

TableEditor::TableEditor(const DocumentPtr& start, const CommitBase& base, bool can_rebase)
    : base_(base),
      draft_(start),
      schemas_(draft_, kSchemas),
      specs_(draft_, kPartitionSpecs),
      orders_(draft_, kSortOrders),
      snapshots_(draft_, base.now_ms, can_rebase) {}

const std::map<std::string_view, TableEditor::Handler>& TableEditor::Handlers() {
  using Self = TableEditor&;
  using In = const Input&;
  // clang-format off
  static const std::map<std::string_view, Handler> kHandlers = {
    {"upgrade-format-version", [](Self t, In u) { t.UpgradeFormat(u["format-version"]); }},
    {"add-schema", [](Self t, In u) { t.AddSchema(u["schema"]); }},
    {"set-current-schema", [](Self t, In u) { t.Choose("current-schema-id", t.schemas_, u["schema-id"]); }},
    {"remove-schemas", [](Self t, In u) { t.schemas_.Remove(u["schema-ids"], "current-schema-id"); }},
    {"add-spec", [](Self t, In u) { t.AddSpec(u["spec"]); }},
    {"set-default-spec", [](Self t, In u) { t.Choose("default-spec-id", t.specs_, u["spec-id"]); }},
    {"remove-partition-specs", [](Self t, In u) { t.specs_.Remove(u["spec-ids"], "default-spec-id"); }},
    {"add-sort-order", [](Self t, In u) { t.AddSortOrder(u["sort-order"]); }},
    {"set-default-sort-order", [](Self t, In u) { t.Choose("default-sort-order-id", t.orders_, u["sort-order-id"]); }},
    {"add-snapshot", [](Self t, In u) { t.snapshots_.AddSnapshot(u["snapshot"]); }},
    {"remove-snapshots", [](Self t, In u) { t.snapshots_.RemoveSnapshots(u["snapshot-ids"]); }},
    {"set-snapshot-ref", [](Self t, In u) { t.snapshots_.SetRef(u); }},
    {"remove-snapshot-ref", [](Self t, In u) { t.snapshots_.RemoveRef(u["ref-name"].String()); }},
    {"set-statistics", [](Self t, In u) { t.snapshots_.SetStatistics("statistics", u["statistics"]); }},
    {"remove-statistics", [](Self t, In u) { t.snapshots_.RemoveStatistics("statistics", u["snapshot-id"].Long()); }},
    {"set-partition-statistics", [](Self t, In u) { t.snapshots_.SetStatistics("partition-statistics", u["partition-statistics"]); }},
    {"remove-partition-statistics", [](Self t, In u) { t.snapshots_.RemoveStatistics("partition-statistics", u["snapshot-id"].Long()); }},
    {"add-encryption-key", [](Self t, In u) { t.AddEncryptionKey(u["encryption-key"]); }},
    {"remove-encryption-key", [](Self t, In u) { t.EncryptionKey(u["key-id"]) = nullptr; }},
  };
  // clang-format on
  return kHandlers;
}

void TableEditor::Apply(const Input& update) {
  if (ApplyCommonUpdate(draft_, update, "table-uuid")) return;
  const Input action = update["action"];
  const auto handler = Handlers().find(action.String());
  if (handler == Handlers().end()) {
    action.Reject(fmt::format("is not a table update that Sluice knows: {}", action.String()));
  }
  handler->second(*this, update);
}

void TableEditor::UpgradeFormat(const Input& version) {
  const int from = draft_["format-version"].Int();
  const int to = ReadFormatVersion(version);
  if (to < from) version.Reject(fmt::format("cannot downgrade a v{} table to v{}", from, to));
  draft_.Set("format-version", to);
  if (from == 1 && to >= 2) {
    draft_.Erase("schema");
    draft_.Erase("partition-spec");
    draft_.Set("last-sequence-number", 0);
  }
  if (from < 3 && to >= 3) {
    draft_.Set("next-row-id", 0);
    if (!draft_["refs"].Find("main")) draft_.Set("current-snapshot-id", nullptr);
  }
}

void TableEditor::AddSchema(const Input& schema) {
  const SchemaIndex index = IndexSchema(schema, draft_["format-version"].Int());
  schemas_.Add(schema.Object());
  draft_.Set("last-column-id", std::max(draft_["last-column-id"].Int(), index.highest_id()));
}

void TableEditor::AddSpec(const Input& spec) {
  const bool is_format_1 = draft_["format-version"].Int() == 1;
  const std::int32_t last_before = draft_["last-partition-id"].Int();
  std::int32_t last = is_format_1 ? kFirstPartitionFieldId - 1 : last_before;
  json::array fields = ReadPartitionFields(spec["fields"], last);
  for (const auto& [position, field] : std::views::enumerate(fields)) {
    if (is_format_1 && field.at("field-id") != kFirstPartitionFieldId + position) {
      spec["fields"].Reject("must have the ids 1000, 1001 and so on in format version 1");
    }
  }
  if (specs_.Add({{"spec-id", 0}, {"fields", std::move(fields)}}).is_new) {
    draft_.Set("last-partition-id", std::max(last_before, last));
    layout_changed_ = true;
  }
}

void TableEditor::AddSortOrder(const Input& order) {
  json::array fields = ReadSortFields(order["fields"]);
  const auto fixed_id = fields.empty() ? std::optional(kUnsortedOrderId) : std::nullopt;
  orders_.Add({{"order-id", 0}, {"fields", std::move(fields)}}, fixed_id);
}

void TableEditor::Choose(std::string_view key, NumberedList& list, const Input& id) {
  draft_.Set(key, list.Resolve(id));
  layout_changed_ = true;
}

void TableEditor::AddEncryptionKey(const Input& key) {
  const Input metadata = key["encrypted-key-metadata"];
  if (!IsBase64(metadata.String())) metadata.Reject("must be base64");
  key.OptionalString("encrypted-by-id");
  key.OptionalStringMap("properties");
  json::value& slot = EncryptionKey(key["key-id"]);
  if (slot.is_null()) slot = key.value();
}

json::value& TableEditor::EncryptionKey(const Input& id) {
  if (!encryption_keys_) {
    encryption_keys_.emplace();
    if (const auto keys = draft_.Find("encryption-keys")) {
      for (const Input& key : keys->Items())
        encryption_keys_->emplace(key["key-id"].String(), key.value());
    }
  }
  return (*encryption_keys_)[id.String()];
}

void TableEditor::FinishEncryptionKeys() {
  if (!encryption_keys_) return;
  json::array keys;
  for (auto& entry : *encryption_keys_) {
    if (!entry.value().is_null()) keys.push_back(std::move(entry.value()));
  }
  if (!keys.empty() || draft_.Find("encryption-keys"))
    draft_.Set("encryption-keys", std::move(keys));
}

void TableEditor::CompleteNewTable() {
  if (!draft_.Find("current-schema-id"))
    Reject("A new table needs add-schema and set-current-schema");
  draft_.SetIfAbsent("table-uuid", json::string(NewUuid()));
  draft_.SetIfAbsent("location", json::string(base_.default_location));
  if (!draft_.Find("default-spec-id")) {
    draft_.Set("default-spec-id", specs_.Add({{"fields", json::array()}}).id);
  }
  if (!draft_.Find("default-sort-order-id")) {
    draft_.Set("default-sort-order-id",
               orders_.Add({{"fields", json::array()}}, kUnsortedOrderId).id);
  }
}

// Done last, because some clients choose the schema after the spec that needs it.
void TableEditor::CheckLayout() {
  const SchemaIndex schema =
      IndexSchema(schemas_.Get(draft_["current-schema-id"]), kMaxFormatVersion);
  CheckSources(specs_.Get(draft_["default-spec-id"])["fields"], schema);
  for (const Input& spec : draft_["partition-specs"].Items())
    CheckListedSpec(spec["fields"], schema);
  CheckSources(orders_.Get(draft_["default-sort-order-id"])["fields"], schema);
  if (draft_["format-version"].Int() == 1) MirrorFormat1Fields(draft_);
}

void TableEditor::Stamp() {
  const std::int64_t previous_ms = draft_["last-updated-ms"].Long();
  const std::int64_t log_size = std::max<std::int64_t>(
      1, IntegerProperty(draft_, "write.metadata.previous-versions-max", kDefaultMetadataLogSize));
  if (base_.document) {
    draft_.Append(History::kMetadataLog, 0, previous_ms,
                  {{"timestamp-ms", previous_ms}, {"metadata-file", base_.metadata_location}});
    auto& log = draft_.EditHistory(History::kMetadataLog);
    if (std::ssize(log) > log_size) log.erase(log.begin(), log.end() - log_size);
  }
  const auto& snapshot_log = draft_.history(History::kSnapshotLog);
  draft_.Set("last-updated-ms",
             std::max({base_.now_ms, previous_ms,
                       snapshot_log.empty() ? 0 : snapshot_log.back().timestamp_ms}));
}

DocumentPtr TableEditor::Finish() {
  if (!base_.document) CompleteNewTable();
  snapshots_.Finish();
  FinishEncryptionKeys();
  if (layout_changed_) CheckLayout();
  if (!draft_.Changed()) return base_.document;
  Stamp();
  return draft_.Finish();
}

}  // namespace sluice::iceberg
