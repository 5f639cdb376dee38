#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "iceberg/common_updates.h"
#include "iceberg/document.h"
#include "iceberg/numbered_list.h"
#include "iceberg/snapshot_editor.h"

namespace sluice::iceberg {

inline constexpr int kDefaultFormatVersion = 2;

// Rejects, by number, a version that Sluice cannot write.
int ReadFormatVersion(const Input& version);

// Format 1 repeats the current schema and the default spec's fields at the top level.
void MirrorFormat1Fields(Draft& draft);

// A table with no schema, spec or sort order yet.
DocumentPtr EmptyTable(int format_version);

// Applies one commit's updates to table metadata.
class TableEditor {
 public:
  // `start` is the base's document, or an empty table. See SnapshotEditor for `can_rebase`.
  TableEditor(const DocumentPtr& start, const CommitBase& base, bool can_rebase);

  void Apply(const Input& update);

  // The base's document itself if nothing changed.
  DocumentPtr Finish();

 private:
  using Handler = void (*)(TableEditor&, const Input&);
  static const std::map<std::string_view, Handler>& Handlers();

  void UpgradeFormat(const Input& version);
  void AddSchema(const Input& schema);
  void AddSpec(const Input& spec);
  void AddSortOrder(const Input& order);
  void Choose(std::string_view key, NumberedList& list, const Input& id);
  void AddEncryptionKey(const Input& key);
  json::value& EncryptionKey(const Input& id);
  void FinishEncryptionKeys();
  void CompleteNewTable();
  void CheckLayout();
  void Stamp();

  const CommitBase& base_;
  Draft draft_;
  NumberedList schemas_;
  NumberedList specs_;
  NumberedList orders_;
  SnapshotEditor snapshots_;
  std::optional<json::object> encryption_keys_;  // by id; null where there is none
  bool layout_changed_ = false;
};

}  // namespace sluice::iceberg
