#pragma once

// Answering a request again, when its idempotency key has been seen.

#include <memory>

#include "authn/caller.h"
#include "base/task.h"
#include "base/turns.h"
#include "catalog/loaded.h"
#include "catalog/options.h"

namespace sluice::catalog {

struct Replay {
  std::unique_ptr<Turns::Turn> turn;  // keeps a concurrent retry waiting until this one is answered
  EntityPtr receipt;                  // null if the key is new
};

// Refuses a key that was used for another request, and a caller who has since lost the right.
Task<Replay> FindReplay(Context& context, const Caller& caller, const IdempotencyKey& key);

// The table or view that the first request answered with, with no credential.
Task<Loaded> LoadSubject(Context& context, const Replay& replay);

}  // namespace sluice::catalog
