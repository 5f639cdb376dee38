#pragma once

#include <atomic>
#include <condition_variable>
#include <filesystem>
#include <mutex>
#include <string>
#include <string_view>
#include <thread>
#include <vector>

#include "base/file.h"
#include "base/task.h"

namespace sluice {

// The audit trail: a file of JSON lines, written and synced in the background within a fraction of
// a second. Thread-safe.
class AuditTrail {
 public:
  explicit AuditTrail(const std::filesystem::path& file);

  // A record that holds the time and `event`, open for more members.
  static std::string Begin(std::string_view event);

  // Closes and queues a record from Begin. Throws kUnavailable while the trail cannot be written,
  // so that nothing is done unrecorded.
  void Append(std::string_view record);

  // Completes when every record appended so far is durable.
  Task<> Sync();

  bool healthy() const { return healthy_; }

  // Writes what is queued and stops.
  void Close();

 private:
  void RunWriter(const std::stop_token& stop);
  void Write(std::string& lines);

  File file_;
  std::size_t durable_bytes_ = 0;
  std::atomic<bool> healthy_ = true;

  std::mutex mutex_;
  std::condition_variable_any urgent_;
  std::string queued_;
  std::vector<std::move_only_function<void(bool durable)>> waiting_;
  std::jthread writer_;
};

}  // namespace sluice
