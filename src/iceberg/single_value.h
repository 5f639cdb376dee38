#pragma once

#include <string_view>

#include "base/json.h"

namespace sluice::iceberg {

// Whether `value` is how the table specification writes a value of `type`, such as "decimal(9,2)"
// or "list". Engines cannot load a table with a default that is not.
bool IsValueOfType(const json::value& value, std::string_view type);

bool IsBase64(std::string_view text);

}  // namespace sluice::iceberg
