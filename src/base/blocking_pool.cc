#include "base/blocking_pool.h"

#include <boost/asio/post.hpp>
#include <boost/asio/thread_pool.hpp>
#include <exception>

namespace sluice {

BlockingPool::BlockingPool(std::size_t threads)
    : threads_(std::make_unique<boost::asio::thread_pool>(threads)) {}

BlockingPool::~BlockingPool() { threads_->join(); }

Task<> BlockingPool::Run(std::function<void()> work) {
  std::exception_ptr failure;
  co_await Suspend([&](Resume resume) {
    boost::asio::post(*threads_, [&, resume = std::move(resume)]() mutable {
      try {
        work();
      } catch (...) {
        failure = std::current_exception();
      }
      resume();
    });
  });
  if (failure) std::rethrow_exception(failure);
}

}  // namespace sluice
