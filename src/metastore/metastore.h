#pragma once

#include <atomic>
#include <condition_variable>
#include <deque>
#include <exception>
#include <functional>
#include <memory>
#include <mutex>
#include <shared_mutex>
#include <span>
#include <thread>

#include "base/rw_mutex.h"
#include "base/task.h"
#include "metastore/directory.h"
#include "metastore/log.h"
#include "metastore/transaction.h"

namespace sluice {

// The log and its resident directory. Readers see a change only once it is durable, and every
// change whose Write has returned. Thread-safe.
class Metastore {
 public:
  // Runs on the writer's thread while readers wait, so it must be quick, and must not call the
  // metastore. It may run more than once.
  using Mutation = std::function<void(Transaction&)>;

  explicit Metastore(std::unique_ptr<RecordLog> log);

  // `read` must not call the metastore again, nor let a pointer into the directory escape.
  template <class Function>
  auto Read(Function read) const {
    const std::shared_lock lock(directory_mutex_);
    return read(std::as_const(*directory_));
  }

  // Applies `mutation` and makes it durable, sharing one log append with concurrent writes.
  // After kOutcomeUnknown the change may have been stored. After any other error it was not.
  Task<> Write(Mutation mutation);
  // The same, for a thread that may block.
  void WriteAndWait(Mutation mutation);

  // True while the log may be ahead of the directory, after an append failed. Any write ends that.
  bool in_doubt() const { return in_doubt_; }

 private:
  struct Pending {
    Mutation mutation;
    std::exception_ptr failure;
    Resume done;
  };

  void Submit(Pending& pending);
  void RunWriter(const std::stop_token& stop);
  void Commit(std::span<Pending* const> writes);
  std::vector<Transaction::Change> Rehearse(std::span<Pending* const> writes);
  bool AppendAndPublish(const std::vector<Transaction::Change>& changes);
  bool WasStored(const Head& batch);
  std::vector<Head> CatchUp();
  void Reload();

  const std::unique_ptr<RecordLog> log_;
  Head head_;
  std::atomic<bool> in_doubt_ = false;

  mutable RwMutex directory_mutex_;
  std::unique_ptr<Directory> directory_;

  std::mutex queue_mutex_;
  std::condition_variable_any queue_filled_;
  std::deque<Pending*> queue_;
  std::jthread writer_;
};

}  // namespace sluice
