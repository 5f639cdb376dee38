#pragma once

#include "base/error.h"
#include "base/task.h"
#include "http/message.h"

namespace sluice::http {

// Called on every I/O thread, so it must be thread-safe and must not block.
class Handler {
 public:
  virtual ~Handler() = default;

  // Must not throw.
  virtual Task<Response> Handle(const Request& request) = 0;

  // The answer to bytes that are not an acceptable request.
  virtual Response Refuse(const Error& error) = 0;
};

}  // namespace sluice::http
