#include "base/turns.h"

namespace sluice {

Turns::Turn::~Turn() {
  const std::scoped_lock lock(turns_.mutex_);
  std::list<Resume>& waiting = queue_->second;
  if (waiting.empty()) {
    turns_.queues_.erase(queue_);
  } else {
    waiting.front()();
    waiting.pop_front();
  }
}

Task<std::unique_ptr<Turns::Turn>> Turns::Take(std::string key) {
  Queues::iterator queue;
  co_await Suspend([&](Resume resume) {
    const std::scoped_lock lock(mutex_);
    bool vacant = false;
    std::tie(queue, vacant) = queues_.try_emplace(std::move(key));
    if (vacant) {
      resume();
    } else {
      queue->second.push_back(std::move(resume));
    }
  });
  co_return std::make_unique<Turn>(*this, queue);
}

}  // namespace sluice
