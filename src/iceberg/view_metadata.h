#pragma once

// Iceberg view metadata, format version 1. The functions mirror those for tables.

#include <string_view>

#include "iceberg/common_updates.h"
#include "iceberg/document.h"

namespace sluice::iceberg {

DocumentPtr ParseViewMetadata(std::string_view text);

// The metadata that a CreateViewRequest asks for.
DocumentPtr NewViewMetadata(const Input& request, const CommitBase& base);

// Applies a CommitViewRequest. Returns the base document itself if it changes nothing.
DocumentPtr CommitToView(const Input& request, const CommitBase& base);

}  // namespace sluice::iceberg
