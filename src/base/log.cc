#include "base/log.h"

#include <spdlog/logger.h>
#include <spdlog/sinks/stdout_sinks.h>

#include <utility>

namespace sluice {
namespace {

spdlog::logger& Logger() {
  static spdlog::logger logger = [] {
    spdlog::logger created("sluice", std::make_shared<spdlog::sinks::stderr_sink_mt>());
    created.set_pattern(R"({"time":"%Y-%m-%dT%H:%M:%S.%eZ","level":"%l",%v)",
                        spdlog::pattern_time_type::utc);
    return created;
  }();
  return logger;
}

spdlog::level::level_enum ToSpdlog(LogLevel level) {
  return static_cast<spdlog::level::level_enum>(spdlog::level::debug + std::to_underlying(level));
}

}  // namespace

void SetLogLevel(LogLevel level) { Logger().set_level(ToSpdlog(level)); }

void Log(LogLevel level, std::string_view message, json::object fields) {
  if (!Logger().should_log(ToSpdlog(level))) return;
  json::object line{{"message", message}};
  for (auto& field : fields) line[field.key()] = std::move(field.value());
  Logger().log(ToSpdlog(level), std::string_view(json::serialize(line)).substr(1));
}

}  // namespace sluice
