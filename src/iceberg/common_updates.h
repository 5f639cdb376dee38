#pragma once

// What the metadata of tables and of views have in common.

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "iceberg/document.h"

namespace sluice::iceberg {

// What the server brings to a commit.
struct CommitBase {
  DocumentPtr document;  // null when the commit creates the object
  std::string metadata_location;
  std::int64_t now_ms = 0;
  // For a new object whose updates set none.
  std::string default_location;
};

// The entries of the request's "updates", up to a stated limit.
std::vector<Input> ReadUpdates(const Input& request);

// Applies assign-uuid, set-location, set-properties or remove-properties. False for other actions.
bool ApplyCommonUpdate(Draft& draft, const Input& update, std::string_view uuid_key);

// Throws kCommitFailed unless the requirement's "uuid" is the document's.
void RequireUuid(Draft& draft, const Input& requirement, std::string_view uuid_key,
                 std::string_view label);

std::string ReadUuid(const Input& uuid);

// The integer property `key`, or `fallback` if it is not set. Rejects other text.
std::int64_t IntegerProperty(Draft& draft, std::string_view key, std::int64_t fallback);

// The property `key`, or "" if it is not set.
std::string TextProperty(Draft& draft, std::string_view key);

}  // namespace sluice::iceberg
