#include "iceberg/view_metadata.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "base/error.h"
#include "base/ids.h"
#include "base/text.h"
#include "iceberg/numbered_list.h"
#include "iceberg/schema.h"

namespace sluice::iceberg {
namespace {

constexpr int kViewFormatVersion = 1;
constexpr std::string_view kHistorySizeProperty = "version.history.num-entries";
constexpr std::int64_t kDefaultHistorySize = 10;
constexpr std::string_view kDropDialectProperty = "replace.drop-dialect.allowed";

void CheckFormatVersion(const Input& version) {
  if (version.Int() == kViewFormatVersion) return;
  version.Reject(fmt::format("asks for unsupported view format version {}; only {} is supported",
                             version.Int(), kViewFormatVersion));
}

// Also validates the version.
std::string VersionSignature(const Input& version) {
  version["timestamp-ms"].Long();
  json::array parts{version["schema-id"].Int(), version.OptionalString("default-catalog")};
  parts.push_back(ToJson(version["summary"].StringMap()));
  parts.push_back(ToJson(version["default-namespace"].Strings()));
  for (const Input& representation : version["representations"].Items()) {
    parts.push_back(
        representation["type"].String() == "sql"
            ? json::array{representation["dialect"].String(), representation["sql"].String()}
            : representation.value());
  }
  return Serialize(parts);
}

const NumberedList::Traits kVersions = {"versions", "version-id", "view version", 1,
                                        VersionSignature};

std::multiset<std::string> Dialects(const Input& version) {
  std::multiset<std::string> dialects;
  for (const Input& representation : version["representations"].Items()) {
    if (representation["type"].String() == "sql") {
      dialects.insert(ToLower(representation["dialect"].String()));
    }
  }
  return dialects;
}

DocumentPtr EmptyView() {
  Draft draft;
  draft.Set("view-uuid", json::string(NewUuid()));
  draft.Set("format-version", kViewFormatVersion);
  draft.EditObject("properties");
  draft.EditArray("version-log");
  return draft.Finish();
}

class ViewEditor {
 public:
  explicit ViewEditor(const CommitBase& base)
      : base_(base),
        draft_(base.document ? base.document : EmptyView()),
        schemas_(draft_, kSchemas),
        versions_(draft_, kVersions) {
    if (base.document) {
      previous_id_ = draft_["current-version-id"].Int();
      previous_dialects_ = Dialects(CurrentVersion());
    }
  }

  Draft& draft() { return draft_; }

  void Apply(const Input& update) {
    if (ApplyCommonUpdate(draft_, update, "view-uuid")) return;
    const std::string_view action = update["action"].String();
    if (action == "upgrade-format-version") {
      CheckFormatVersion(update["format-version"]);
    } else if (action == "add-schema") {
      AddSchema(update["schema"]);
    } else if (action == "add-view-version") {
      const Input version = update["view-version"];
      AddVersion(version, schemas_.Resolve(version["schema-id"]));
    } else if (action == "set-current-view-version") {
      draft_.Set("current-version-id", versions_.Resolve(update["view-version-id"]));
    } else {
      update["action"].Reject(fmt::format("is not a view update that Sluice knows: {}", action));
    }
  }

  std::int32_t AddSchema(const Input& schema) {
    IndexSchema(schema, kMaxFormatVersion);
    return schemas_.Add(schema.Object()).id;
  }

  std::int32_t AddVersion(const Input& version, std::int32_t schema_id) {
    VersionSignature(version);
    const auto dialects = Dialects(version);
    if (const auto twice = std::ranges::adjacent_find(dialects); twice != dialects.end()) {
      Fail(ErrorKind::kIllegalArgument,
           "Invalid view version: Cannot add multiple queries for dialect {}", *twice);
    }
    json::object stored = version.Object();
    stored["schema-id"] = schema_id;
    const auto [id, is_new] = versions_.Add(std::move(stored));
    if (is_new) added_.insert(id);
    return id;
  }

  DocumentPtr Finish() {
    if (!draft_.Changed()) return base_.document;
    const std::int32_t current_id = draft_["current-version-id"].Int();
    if (current_id != previous_id_) {
      CheckNoDialectIsLost();
      const std::int64_t at_ms =
          added_.contains(current_id) ? CurrentVersion()["timestamp-ms"].Long() : base_.now_ms;
      draft_.EditArray("version-log")
          .push_back({{"timestamp-ms", at_ms}, {"version-id", current_id}});
    }
    ExpireVersions(current_id);
    return draft_.Finish();
  }

 private:
  Input CurrentVersion() { return versions_.Get(draft_["current-version-id"]); }

  void CheckNoDialectIsLost() {
    if (ParseBool(TextProperty(draft_, kDropDialectProperty)) == true) return;
    const auto dialects = Dialects(CurrentVersion());
    if (std::ranges::all_of(previous_dialects_,
                            [&](const auto& d) { return dialects.contains(d); })) {
      return;
    }
    Reject("Cannot replace view due to loss of view dialects ({}=false): had [{}], would have [{}]",
           kDropDialectProperty, fmt::join(previous_dialects_, ", "), fmt::join(dialects, ", "));
  }

  // Keeps the current version, those just added, and then the newest.
  void ExpireVersions(std::int32_t current_id) {
    const std::int64_t size = IntegerProperty(draft_, kHistorySizeProperty, kDefaultHistorySize);
    if (size <= 0) {
      Fail(ErrorKind::kIllegalArgument, "{} must be positive but was {}", kHistorySizeProperty,
           size);
    }
    std::set<std::int32_t, std::greater<>> ids;
    for (const Input& version : draft_["versions"].Items()) ids.insert(version["version-id"].Int());
    std::set<std::int32_t> kept = added_;
    kept.insert(current_id);
    for (const std::int32_t id : ids) {
      if (std::ssize(kept) < size) kept.insert(id);
    }
    if (kept.size() == ids.size()) return;

    const auto expired = [&](const json::value& entry) {
      return !kept.contains(Input(entry)["version-id"].Int());
    };
    json::array& versions = draft_.EditArray("versions");
    versions.erase(std::ranges::remove_if(versions, expired).begin(), versions.end());
    json::array& log = draft_.EditArray("version-log");
    log.erase(log.begin(), std::ranges::find_if(log.rbegin(), log.rend(), expired).base());
  }

  const CommitBase& base_;
  Draft draft_;
  NumberedList schemas_;
  NumberedList versions_;
  std::optional<std::int32_t> previous_id_;
  std::multiset<std::string> previous_dialects_;
  std::set<std::int32_t> added_;
};

}  // namespace

DocumentPtr ParseViewMetadata(std::string_view text) {
  DocumentPtr document = Document::Parse(text);
  Draft view(document);
  CheckFormatVersion(view["format-version"]);
  ReadUuid(view["view-uuid"]);
  view["location"].String();
  if (const auto properties = view.Find("properties")) properties->StringMap();
  for (const Input& schema : view["schemas"].Items()) IndexSchema(schema, kMaxFormatVersion);
  for (const Input& version : view["versions"].Items()) VersionSignature(version);
  for (const Input& entry : view["version-log"].Items()) {
    entry["version-id"].Int();
    entry["timestamp-ms"].Long();
  }
  const Input current = NumberedList(view, kVersions).Get(view["current-version-id"]);
  NumberedList(view, kSchemas).Resolve(current["schema-id"]);
  return document;
}

DocumentPtr NewViewMetadata(const Input& request, const CommitBase& base) {
  ViewEditor editor(base);
  std::string location = request.OptionalString("location");
  const json::value move = {{"action", "set-location"},
                            {"location", location.empty() ? base.default_location : location}};
  editor.Apply(Input(move));
  editor.draft().Set("properties", ToJson(request.OptionalStringMap("properties")));
  const std::int32_t schema_id = editor.AddSchema(request["schema"]);
  editor.draft().Set("current-version-id", editor.AddVersion(request["view-version"], schema_id));
  return editor.Finish();
}

DocumentPtr CommitToView(const Input& request, const CommitBase& base) {
  ViewEditor editor(base);
  for (const Input& requirement : request.OptionalItems("requirements")) {
    const Input type = requirement["type"];
    if (type.String() != "assert-view-uuid") {
      type.Reject(fmt::format("is not a view requirement that Sluice knows: {}", type.String()));
    }
    RequireUuid(editor.draft(), requirement, "view-uuid", "view UUID");
  }
  for (const Input& update : ReadUpdates(request)) editor.Apply(update);
  return editor.Finish();
}

}  // namespace sluice::iceberg
