#pragma once

#include "cli/config.h"

namespace sluice::cli {

// Runs the server until SIGTERM or SIGINT, then ends the process. Throws if it cannot start.
[[noreturn]] void Serve(const Config& config);

}  // namespace sluice::cli
