#pragma once

#include <filesystem>
#include <memory>

#include "metastore/log.h"

namespace sluice {

// Creates the database or migrates it to today's format. Refuses a format from a later version.
std::unique_ptr<RecordLog> OpenSqliteLog(const std::filesystem::path& file);

}  // namespace sluice
