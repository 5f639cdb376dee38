#pragma once

// A client that is refused deletes the files of its snapshot, so a commit that is sent again after
// it landed must not be refused.

#include "iceberg/common_updates.h"

namespace sluice::iceberg {

// True if `table` already has the very snapshot that a CommitTableRequest adds.
bool HasLanded(const Input& request, const DocumentPtr& table);

// For a request that has landed: throws kOutcomeUnknown unless all else that it asks is so too.
void RequireAllApplied(const Input& request, const CommitBase& base);

}  // namespace sluice::iceberg
