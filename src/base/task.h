#pragma once

#include <boost/asio/awaitable.hpp>
#include <boost/asio/io_context.hpp>
#include <functional>

#include "base/clock.h"

namespace sluice {

using Executor = boost::asio::io_context::executor_type;

// A coroutine that stays on one I/O thread. It starts when awaited, so its reference parameters
// need only outlive the co_await expression.
template <class T = void>
using Task = boost::asio::awaitable<T, Executor>;

// Runs `task` on `executor` and does not wait for it. What it throws is logged.
void Spawn(const Executor& executor, Task<> task);

Task<> Sleep(Duration duration);

using Resume = std::move_only_function<void()>;

// Suspends the caller and hands `start` the means to resume it: once, from any thread.
Task<> Suspend(std::move_only_function<void(Resume)> start);

}  // namespace sluice
