#pragma once

#include <atomic>
#include <boost/unordered/unordered_flat_map.hpp>
#include <cstddef>
#include <list>
#include <memory>
#include <mutex>
#include <shared_mutex>

#include "base/rw_mutex.h"

namespace sluice {

// Immutable values, bounded in bytes. Evicts the oldest entry not read since its last turn, so a
// hit needs only a shared lock. Thread-safe.
template <class Key, class Value, class Hash = boost::hash<Key>>
class Cache {
 public:
  using Pointer = std::shared_ptr<const Value>;

  explicit Cache(std::size_t capacity_bytes) : capacity_bytes_(capacity_bytes) {}

  // Null if absent.
  template <class Probe>
  Pointer Find(const Probe& key) const {
    const std::shared_lock lock(mutex_);
    const auto found = index_.find(key);
    if (found == index_.end()) return nullptr;
    // Read first, so that a hot entry's memory is not written by every core.
    auto& was_read = found->second->was_read;
    if (!was_read.load(std::memory_order_relaxed)) was_read.store(true, std::memory_order_relaxed);
    return found->second->value;
  }

  void Put(const Key& key, Pointer value, std::size_t bytes) {
    bytes += kBookkeepingBytes;
    Entries removed;  // freed after the lock is released
    const std::scoped_lock lock(mutex_);
    Remove(key, removed);
    if (bytes > capacity_bytes_) return;
    while (used_bytes_ + bytes > capacity_bytes_) {
      if (entries_.front().was_read.exchange(false, std::memory_order_relaxed)) {
        entries_.splice(entries_.end(), entries_, entries_.begin());
      } else {
        Remove(entries_.front().key, removed);
      }
    }
    index_.emplace(key, entries_.emplace(entries_.end(), key, std::move(value), bytes));
    used_bytes_ += bytes;
  }

  void Erase(const Key& key) {
    Entries removed;
    const std::scoped_lock lock(mutex_);
    Remove(key, removed);
  }

 private:
  static constexpr std::size_t kBookkeepingBytes = 256;

  struct Entry {
    Key key;
    Pointer value;
    std::size_t bytes;
    std::atomic<bool> was_read = false;
  };
  using Entries = std::list<Entry>;

  void Remove(const Key& key, Entries& removed) {
    const auto found = index_.find(key);
    if (found == index_.end()) return;
    used_bytes_ -= found->second->bytes;
    removed.splice(removed.end(), entries_, found->second);
    index_.erase(found);
  }

  const std::size_t capacity_bytes_;
  mutable RwMutex mutex_;
  std::size_t used_bytes_ = 0;
  Entries entries_;
  boost::unordered_flat_map<Key, typename Entries::iterator, Hash, std::equal_to<>> index_;
};

}  // namespace sluice
