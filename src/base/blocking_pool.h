#pragma once

#include <cstddef>
#include <functional>
#include <memory>

#include "base/task.h"

namespace boost::asio {
class thread_pool;
}

namespace sluice {

// Threads for calls that block or take long, which may never run on an I/O thread.
class BlockingPool {
 public:
  explicit BlockingPool(std::size_t threads);
  ~BlockingPool();

  // Runs `work` on the pool, and rethrows what it throws.
  Task<> Run(std::function<void()> work);

 private:
  std::unique_ptr<boost::asio::thread_pool> threads_;
};

}  // namespace sluice
