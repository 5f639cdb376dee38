#pragma once

#include <cstdint>
#include <string_view>

#include "base/json.h"

namespace sluice {

enum class LogLevel : std::uint8_t { kDebug, kInfo, kWarning, kError };

void SetLogLevel(LogLevel level);

// Writes one JSON line to standard error. Neither argument may hold a secret.
void Log(LogLevel level, std::string_view message, json::object fields = {});

}  // namespace sluice
