#include "metastore/metastore.h"

#include <algorithm>
#include <future>

#include "base/error.h"
#include "metastore/codec.h"

namespace sluice {
namespace {

// Bounds how long readers wait while a batch is rehearsed.
constexpr std::size_t kMaxWritesPerBatch = 128;
constexpr int kMaxAppendAttempts = 8;

}  // namespace

Metastore::Metastore(std::unique_ptr<RecordLog> log) : log_(std::move(log)) {
  Reload();
  writer_ = std::jthread([this](const std::stop_token& stop) { RunWriter(stop); });
}

Task<> Metastore::Write(Mutation mutation) {
  Pending pending{.mutation = std::move(mutation)};
  co_await Suspend([&](Resume resume) {
    pending.done = std::move(resume);
    Submit(pending);
  });
  if (pending.failure) std::rethrow_exception(pending.failure);
}

void Metastore::WriteAndWait(Mutation mutation) {
  std::promise<void> promise;
  const std::future<void> finished = promise.get_future();
  Pending pending{.mutation = std::move(mutation),
                  .done = [promise = std::move(promise)]() mutable { promise.set_value(); }};
  Submit(pending);
  finished.wait();
  if (pending.failure) std::rethrow_exception(pending.failure);
}

void Metastore::Submit(Pending& pending) {
  {
    const std::scoped_lock lock(queue_mutex_);
    queue_.push_back(&pending);
  }
  queue_filled_.notify_one();
}

void Metastore::RunWriter(const std::stop_token& stop) {
  std::unique_lock lock(queue_mutex_);
  while (queue_filled_.wait(lock, stop, [this] { return !queue_.empty(); })) {
    const auto end =
        queue_.begin() + std::min<std::ptrdiff_t>(std::ssize(queue_), kMaxWritesPerBatch);
    const std::vector<Pending*> writes(queue_.begin(), end);
    queue_.erase(queue_.begin(), end);
    lock.unlock();
    try {
      Commit(writes);
    } catch (...) {
      // Refusals too are void: they may rest on earlier writes of the batch.
      for (Pending* write : writes) write->failure = std::current_exception();
    }
    for (Pending* write : writes) std::exchange(write->done, nullptr)();
    lock.lock();
  }
}

void Metastore::Commit(std::span<Pending* const> writes) {
  for (int attempt = 0; attempt < kMaxAppendAttempts; ++attempt) {
    if (in_doubt_) CatchUp();
    const std::vector<Transaction::Change> changes = Rehearse(writes);
    if (changes.empty() || AppendAndPublish(changes)) return;
    in_doubt_ = true;
  }
  Fail(ErrorKind::kUnavailable, "the metastore's log keeps changing under this server");
}

// Runs the writes against the directory itself, so each sees the ones before it, and takes them
// back before any reader can look.
std::vector<Transaction::Change> Metastore::Rehearse(std::span<Pending* const> writes) {
  const std::scoped_lock lock(directory_mutex_);
  Transaction transaction(*directory_);
  for (Pending* write : writes) {
    const std::size_t mark = transaction.changes().size();
    try {
      write->failure = nullptr;
      write->mutation(transaction);
    } catch (...) {
      write->failure = std::current_exception();
      transaction.RollBackTo(mark);
    }
  }
  std::vector<Transaction::Change> changes = transaction.changes();
  transaction.RollBackTo(0);
  return changes;
}

bool Metastore::AppendAndPublish(const std::vector<Transaction::Change>& changes) {
  Batch batch{.head = {.revision = head_.revision + 1, .batch_id = NewId()}};
  for (const auto& change : changes) {
    batch.changes.emplace_back(change.id, change.after ? Encode(*change.after) : "");
  }
  try {
    if (!log_->Append(head_, batch)) return false;
  } catch (const std::exception& error) {
    in_doubt_ = true;
    if (WasStored(batch.head)) return true;
    // Absence proves nothing: a write whose sync failed can still surface after a crash.
    Fail(ErrorKind::kOutcomeUnknown, "append to the metastore failed: {}", error.what());
  }
  const std::scoped_lock lock(directory_mutex_);
  for (const auto& change : changes) directory_->Replace(change.id, change.after);
  head_ = batch.head;
  return true;
}

bool Metastore::WasStored(const Head& batch) {
  try {
    return std::ranges::contains(CatchUp(), batch);
  } catch (const std::exception&) {
    return false;
  }
}

// Brings the directory to the log's head, and returns the heads that it passed.
std::vector<Head> Metastore::CatchUp() {
  std::vector<Head> passed;
  if (const auto batches = log_->BatchesAfter(head_)) {
    for (const Batch& batch : *batches) {
      std::vector<std::pair<Id, EntityPtr>> changes;
      changes.reserve(batch.changes.size());
      for (const auto& [id, record] : batch.changes) {
        changes.emplace_back(id, record.empty() ? nullptr : Decode(record));
      }
      const std::scoped_lock lock(directory_mutex_);
      for (auto& [id, entity] : changes) directory_->Replace(id, std::move(entity));
      passed.push_back(head_ = batch.head);
    }
  } else {
    Reload();
  }
  in_doubt_ = false;
  return passed;
}

void Metastore::Reload() {
  auto fresh = std::make_unique<Directory>();
  std::vector<EntityPtr> grants;  // indexed last, when their objects are in place
  head_ = log_->LoadAll([&](std::string_view record) {
    const EntityPtr entity = Decode(record);
    if (entity->kind == Kind::kGrant) {
      grants.push_back(entity);
    } else {
      fresh->Replace(entity->id, entity);
    }
  });
  for (const EntityPtr& grant : grants) fresh->Replace(grant->id, grant);
  const std::scoped_lock lock(directory_mutex_);
  directory_.swap(fresh);
}

}  // namespace sluice
