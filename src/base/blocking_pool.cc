#include "base/blocking_pool.h"

#include <algorithm>
#include <exception>
#include <utility>

namespace sluice {

Task<> BlockingPool::Run(std::function<void()> work) {
  Job job{.work = std::move(work)};
  co_await Suspend([&](Resume resume) {
    job.done = std::move(resume);
    Submit(job);
  });
  if (job.failure) std::rethrow_exception(job.failure);
}

void BlockingPool::Submit(Job& job) {
  std::unique_lock lock(mutex_);
  if (!resting_.empty()) {
    std::condition_variable_any* wake = resting_.back();
    resting_.pop_back();
    jobs_.push_back(&job);
    lock.unlock();
    wake->notify_one();
    return;
  }
  try {
    if (threads_.size() < max_threads_) {
      threads_.emplace_back(std::bind_front(&BlockingPool::Work, this),
                            std::ref(wakes_.emplace_back()));
    }
  } catch (const std::system_error&) {
    // The threads that there are take the job later.
    if (threads_.empty()) {
      job.failure = std::current_exception();
      return job.done();
    }
  }
  jobs_.push_back(&job);
}

void BlockingPool::Work(const std::stop_token& stop, std::condition_variable_any& wake) {
  std::unique_lock lock(mutex_);
  while (true) {
    while (jobs_.empty()) {
      resting_.push_back(&wake);
      if (!wake.wait(lock, stop, [&] { return !std::ranges::contains(resting_, &wake); })) return;
    }
    Job& job = *jobs_.front();
    jobs_.pop_front();
    lock.unlock();
    try {
      job.work();
    } catch (...) {
      job.failure = std::current_exception();
    }
    std::exchange(job.done, nullptr)();
    lock.lock();
  }
}

}  // namespace sluice
