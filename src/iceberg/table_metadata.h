#pragma once

// Iceberg table metadata, format versions 1 to 3. Pure functions; malformed input is kBadRequest.

#include <string>
#include <string_view>
#include <vector>

#include "iceberg/common_updates.h"
#include "iceberg/document.h"

namespace sluice::iceberg {

// Checks a metadata file, and fills in what old format 1 files leave out: `uuid`, if need be.
DocumentPtr ParseTableMetadata(std::string_view text, std::string_view uuid);

// The metadata that a CreateTableRequest asks for. Its properties override `defaults`.
DocumentPtr NewTableMetadata(const Input& request, const Properties& defaults,
                             const CommitBase& base);

// True if a CommitTableRequest asserts that the table does not exist yet.
bool CreatesTable(const Input& request);

// Checks a CommitTableRequest's requirements (kCommitFailed) and applies its updates.
// Returns the base document itself if they change nothing, or have been applied before.
DocumentPtr CommitToTable(const Input& request, const CommitBase& base);

// `table` with only the snapshots that refs point at.
DocumentPtr WithReferencedSnapshotsOnly(const DocumentPtr& table);

// The manifest lists of the snapshots that refs point at.
std::vector<std::string> ReferencedManifestLists(const DocumentPtr& table);

// The files in the metadata log of `before` that `after`, its successor, no longer lists.
std::vector<std::string> EvictedMetadataFiles(const Document& before, const Document& after);

}  // namespace sluice::iceberg
