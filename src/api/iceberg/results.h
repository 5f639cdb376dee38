#pragma once

// The bodies that carry metadata or credentials.

#include "api/call.h"
#include "catalog/loaded.h"

namespace sluice::api {

// CommitTableResponse, LoadViewResult or UnregisterTableResult.
http::Response MetadataResult(const catalog::Loaded& loaded);

// LoadTableResult, or LoadViewResult for a view. With `conditional`, 304 if the client has it.
http::Response LoadResult(const catalog::Loaded& loaded, const ObjectName& name,
                          catalog::Form form = {}, const http::Request* conditional = nullptr);

// LoadResult for a table or view that the request has just made, with a credential if one is due.
Answer NewObjectResult(Call& call, catalog::Loaded loaded, ObjectName name);

http::Response CredentialsResult(const catalog::Loaded& loaded, const ObjectName& name);

}  // namespace sluice::api
