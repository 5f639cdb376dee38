#pragma once

#include <condition_variable>
#include <cstddef>
#include <deque>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

#include "base/task.h"

namespace sluice {

// Threads for calls that block or take long, which may never run on an I/O thread. They start as
// they are needed, and the one that rested last works next: a light load then stays on one
// thread's warm memory, where Asio's pool would spread it over the heaps of all.
class BlockingPool {
 public:
  explicit BlockingPool(std::size_t max_threads) : max_threads_(max_threads) {}

  // Runs `work` on the pool, and rethrows what it throws.
  Task<> Run(std::function<void()> work);

 private:
  struct Job {
    std::function<void()> work;
    std::exception_ptr failure;
    Resume done;
  };

  void Submit(Job& job);
  void Work(const std::stop_token& stop, std::condition_variable_any& wake);

  const std::size_t max_threads_;
  std::mutex mutex_;
  std::deque<Job*> jobs_;
  std::deque<std::condition_variable_any> wakes_;  // one for each thread
  std::vector<std::condition_variable_any*> resting_;
  std::vector<std::jthread> threads_;
};

}  // namespace sluice
