#pragma once

#include <string>

#include "api/call.h"
#include "catalog/listing.h"

namespace sluice::api {

// Without a pageToken parameter, the whole list.
catalog::PageRequest ReadPageRequest(const Call& call);

// Appends the member "next-page-token", which is null after the last page.
void AppendNextPageToken(std::string& out, std::string_view next);

}  // namespace sluice::api
