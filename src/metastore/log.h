#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/ids.h"

namespace sluice {

// The batch id tells apart two histories that reached the same revision.
struct Head {
  std::int64_t revision = 0;
  Id batch_id = kNoId;

  bool operator==(const Head&) const = default;
};

struct RecordChange {
  Id id = kNoId;
  std::string record;  // empty to delete
};

struct Batch {
  Head head;  // after this batch
  std::vector<RecordChange> changes;
};

// Durable storage for opaque records, changed in numbered batches. It holds no catalog logic.
// Calls block, and come from one thread at a time.
class RecordLog {
 public:
  virtual ~RecordLog() = default;

  // Visits every record as of the head that it returns.
  virtual Head LoadAll(const std::function<void(std::string_view record)>& visit) = 0;

  // The batches after `head`, oldest first. Empty if `head` is not in the log's recent history.
  virtual std::optional<std::vector<Batch>> BatchesAfter(const Head& head) = 0;

  // Stores `batch` durably if the log is still at `expected`, and otherwise returns false.
  // If it throws, the batch may or may not have been stored.
  virtual bool Append(const Head& expected, const Batch& batch) = 0;
};

}  // namespace sluice
