#pragma once

// Creating, registering and committing to tables and views. Requests are those of the Iceberg
// REST API, and must outlive the call.

#include <string>
#include <vector>

#include "authz/permit.h"
#include "base/task.h"
#include "catalog/loaded.h"
#include "catalog/options.h"

namespace sluice::catalog {

// The permit is on the namespace. A staged create only holds the location.
Task<Loaded> CreateTable(Context& context, Permit<Action::kCreateTable> permit, std::string name,
                         Input request);
Task<Loaded> CreateView(Context& context, Permit<Action::kCreateView> permit, std::string name,
                        Input request);

// On the namespace, or on the table to be overwritten.
using RegisterPermit =
    Permit<Action::kRegisterTable, Action::kOverwriteTable, Action::kRegisterView>;
Task<Loaded> Register(Context& context, RegisterPermit permit, std::string name,
                      Location metadata_file);

// A request that asserts creation has a permit on the namespace.
struct TableCommit {
  Permit<Action::kCommitTable, Action::kCreateTable> permit;
  std::string name;
  Input request;
};

// Atomic: all the tables change, or none.
Task<std::vector<Loaded>> CommitTables(Context& context, std::vector<TableCommit> commits);
Task<Loaded> CommitView(Context& context, Permit<Action::kCommitView> permit, Input request);

// Moves no file. `destination` is on the new namespace.
Task<> Rename(Context& context, Permit<Action::kRenameTable, Action::kRenameView> source,
              Permit<Action::kCreateTable, Action::kCreateView> destination, std::string name);

}  // namespace sluice::catalog
