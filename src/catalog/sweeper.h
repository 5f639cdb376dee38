#pragma once

#include <set>

#include "base/task.h"
#include "catalog/options.h"
#include "metastore/entity.h"

namespace sluice::catalog {

// Background work: purges, and the end of holds, staged creates and receipts. What is due is in
// the metastore, so it survives a restart. Use it from one thread.
class Sweeper {
 public:
  explicit Sweeper(Context& context) : context_(context) {}

  // Erases what has expired, and starts the purges that are due without waiting for them.
  Task<> Sweep();

 private:
  Task<> PurgeOrPostpone(EntityPtr dropped);

  Context& context_;
  std::set<Id> purging_;
};

}  // namespace sluice::catalog
