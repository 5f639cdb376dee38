#pragma once

#include <boost/unordered/unordered_flat_map.hpp>
#include <boost/unordered/unordered_flat_set.hpp>
#include <cstdint>
#include <map>
#include <optional>
#include <string_view>
#include <vector>

#include "iceberg/document.h"

namespace sluice::iceberg {

// Rejects a snapshot reference that is malformed, and returns its known fields.
json::object ReadRef(std::string_view name, const Input& ref);

// Applies one commit's changes to snapshots, refs and statistics files.
class SnapshotEditor {
 public:
  // `can_rebase`: the writer asserted the state of a ref, so it retries after a conflict.
  SnapshotEditor(Draft& draft, std::int64_t now_ms, bool can_rebase)
      : draft_(draft), now_ms_(now_ms), can_rebase_(can_rebase) {}

  void AddSnapshot(const Input& snapshot);
  void RemoveSnapshots(const Input& ids);
  void SetRef(const Input& update);
  void RemoveRef(std::string_view name);

  // `list` is "statistics" or "partition-statistics".
  void SetStatistics(std::string_view list, const Input& file);
  void RemoveStatistics(std::string_view list, std::int64_t snapshot_id);

  // Carries removals through to refs and statistics, and writes the snapshot log.
  void Finish();

 private:
  bool Exists(std::int64_t snapshot_id);
  void AdvanceSequenceNumber(const Input& snapshot);
  void AdvanceRowId(const Input& snapshot);
  void FinishRemovals();
  void FinishLog();
  void FinishStatistics();

  Draft& draft_;
  const std::int64_t now_ms_;
  const bool can_rebase_;
  std::optional<boost::unordered_flat_set<std::int64_t>> known_;
  boost::unordered_flat_map<std::int64_t, std::int64_t> added_at_ms_;
  boost::unordered_flat_set<std::int64_t> removed_;
  std::vector<std::int64_t> main_moves_;
  // By list and snapshot id; null removes the file.
  std::map<std::string_view, std::map<std::int64_t, json::value>> statistics_;
};

}  // namespace sluice::iceberg
