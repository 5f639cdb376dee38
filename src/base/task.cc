#include "base/task.h"

#include <boost/asio/async_result.hpp>
#include <boost/asio/co_spawn.hpp>
#include <boost/asio/executor_work_guard.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/use_awaitable.hpp>

#include "base/log.h"

namespace sluice {

namespace asio = boost::asio;

void Spawn(const Executor& executor, Task<> task) {
  asio::co_spawn(executor, std::move(task), [](const std::exception_ptr& failure) {
    try {
      if (failure) std::rethrow_exception(failure);
    } catch (const std::exception& error) {
      Log(LogLevel::kError, "background work failed", {{"cause", error.what()}});
    }
  });
}

Task<> Sleep(Duration duration) {
  asio::steady_timer timer(co_await asio::this_coro::executor, duration);
  co_await timer.async_wait(asio::use_awaitable_t<Executor>());
}

Task<> Suspend(std::move_only_function<void(Resume)> start) {
  asio::use_awaitable_t<Executor> token;
  return asio::async_initiate<asio::use_awaitable_t<Executor>, void()>(
      [start = std::move(start)](auto handler) mutable {
        auto work = asio::make_work_guard(handler);
        start([work = std::move(work), handler = std::move(handler)]() mutable {
          asio::post(work.get_executor(), std::move(handler));
        });
      },
      token);
}

}  // namespace sluice
