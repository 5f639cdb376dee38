#pragma once

#include <boost/unordered/unordered_flat_map.hpp>
#include <exception>
#include <functional>
#include <memory>
#include <mutex>
#include <vector>

#include "base/task.h"

namespace sluice {

// Lets concurrent callers with the same key share one computation and its outcome. Thread-safe.
template <class Key, class Value>
class SingleFlight {
 public:
  Task<Value> Run(Key key, std::function<Task<Value>()> compute) {
    const auto own = std::make_shared<Flight>();
    const std::shared_ptr<Flight> flight = Join(key, own);
    if (flight == own) {
      try {
        flight->value = co_await compute();
      } catch (...) {
        flight->failure = std::current_exception();
      }
      for (Resume& resume : Land(key, *flight)) resume();
    } else {
      co_await Suspend([&](Resume resume) { Await(*flight, std::move(resume)); });
    }
    if (flight->failure) std::rethrow_exception(flight->failure);
    co_return flight->value;
  }

 private:
  struct Flight {
    Value value;
    std::exception_ptr failure;
    bool landed = false;
    std::vector<Resume> followers;
  };

  std::shared_ptr<Flight> Join(const Key& key, const std::shared_ptr<Flight>& own) {
    const std::scoped_lock lock(mutex_);
    return flights_.try_emplace(key, own).first->second;
  }

  void Await(Flight& flight, Resume resume) {
    const std::scoped_lock lock(mutex_);
    if (flight.landed) {
      resume();
    } else {
      flight.followers.push_back(std::move(resume));
    }
  }

  std::vector<Resume> Land(const Key& key, Flight& flight) {
    const std::scoped_lock lock(mutex_);
    flights_.erase(key);
    flight.landed = true;
    return std::move(flight.followers);
  }

  std::mutex mutex_;
  boost::unordered_flat_map<Key, std::shared_ptr<Flight>> flights_;
};

}  // namespace sluice
