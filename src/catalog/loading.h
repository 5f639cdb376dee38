#pragma once

#include <string>

#include "authz/authorizer.h"
#include "base/task.h"
#include "catalog/loaded.h"
#include "catalog/options.h"

namespace sluice::catalog {

using LoadPermit = Permit<Action::kLoadTable, Action::kLoadView>;

// `asked`: the client asked for storage credentials. When all is cached, nothing here suspends.
Task<Loaded> Load(Context& context, const LoadPermit& permit, Form form, bool asked);

// These two give the table with its credential and no metadata.
Task<Loaded> LoadCredentials(Context& context, const Permit<Action::kLoadCredentials>& permit);
// For the caller's newest staged create of `name`, whose hold it extends.
Task<Loaded> RefreshStaged(Context& context, const Permit<Action::kRefreshStaged>& permit,
                           const std::string& name);

// The reading of the table's name that the caller has staged in the permit's namespace, if either.
std::string StagedName(Context& context, const Decision& permit, const Target& table);

// Adds the credential to a table that the request has just created or registered. The change is
// made by then, so nothing is refused: a caller who has lost the right gets the table alone.
Task<> AddCredential(Context& context, const Caller& caller, Loaded& table, const ObjectName& name,
                     bool asked);

}  // namespace sluice::catalog
