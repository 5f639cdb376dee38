#pragma once

#include <string>

#include "storage/object_store.h"
#include "storage/storage_config.h"

namespace sluice {

// The IAM policy that confines a session to `folder`. Rejects one too large for STS.
std::string SessionPolicy(const S3Settings& settings, const Location& folder, Access access);

}  // namespace sluice
