#include "catalog/commit.h"

#include <algorithm>
#include <set>

#include "base/error.h"
#include "base/text.h"
#include "catalog/commit_step.h"
#include "catalog/context.h"
#include "catalog/holds.h"

namespace sluice::catalog {
namespace {

constexpr int kMaxAttempts = 6;

using Steps = std::vector<CommitStep>;

// The existing objects, in the order in which their turns are taken.
std::set<Id> ObjectsOf(const std::vector<Change>& changes) {
  std::set<Id> ids;
  for (const Change& change : changes) {
    if (change.new_name.empty() && !ids.insert(change.permit.object().id).second) {
      Reject("Table {} is named twice in the transaction", change.permit.name().Display());
    }
  }
  return ids;
}

// No file is written until every change has passed its checks.
Id PrepareAndWrite(Context& context, Steps& steps) {
  for (CommitStep& step : steps) step.Prepare();
  for (CommitStep& step : steps) {
    const Id in_the_way =
        context.metastore.Read([&](const Directory& directory) { return step.Place(directory); });
    if (in_the_way != kNoId) return in_the_way;
  }
  for (CommitStep& step : steps) step.WriteFile();
  return kNoId;
}

// False if nothing was applied and another attempt may succeed.
Task<bool> Attempt(Context& context, const std::vector<Change>& changes, Steps& steps) {
  for (CommitStep& step : steps) co_await step.LoadBase();
  Id in_the_way = kNoId;
  co_await steps.front().pool().Run([&] { in_the_way = PrepareAndWrite(context, steps); });
  if (in_the_way != kNoId) {
    co_await Purge(context, in_the_way);
    co_return false;
  }

  Permits permits;
  for (const Change& change : changes) permits.push_back(&change.permit);
  bool lost_race = false;
  try {
    co_await Transact(context, std::move(permits), [&](Write& write) {
      lost_race = !std::ranges::all_of(steps, [&](CommitStep& step) { return step.Swap(write); });
      if (lost_race) Fail(ErrorKind::kCommitFailed, "lost a race");
    });
  } catch (const Error& error) {
    if (!lost_race || error.kind() != ErrorKind::kCommitFailed) throw;
  }
  co_return !lost_race;
}

}  // namespace

Task<std::vector<Loaded>> Commit(Context& context, std::vector<Change> changes) {
  std::vector<std::unique_ptr<Turns::Turn>> turns;
  for (const Id id : ObjectsOf(changes)) {
    turns.push_back(co_await context.entity_turns.Take(std::to_string(id)));
  }

  for (int attempt = 0; attempt < kMaxAttempts; ++attempt) {
    Steps steps;
    context.metastore.Read([&](const Directory& directory) {
      for (const Change& change : changes) steps.emplace_back(context, change, directory);
    });
    bool applied = false;
    std::exception_ptr failure;
    try {
      applied = co_await Attempt(context, changes, steps);
    } catch (const Error& error) {
      if (error.kind() == ErrorKind::kOutcomeUnknown) throw;  // the files may be live
      failure = std::current_exception();
    }

    if (applied) {
      turns.clear();
      std::vector<Loaded> results;
      for (CommitStep& step : steps) results.push_back(co_await step.Finish());
      co_return results;
    }
    if (std::ranges::any_of(steps, &CommitStep::left_traces)) {
      co_await steps.front().pool().Run(
          [&] { std::ranges::for_each(steps, &CommitStep::Abandon); });
    }
    if (failure) std::rethrow_exception(failure);
  }
  Fail(ErrorKind::kCommitFailed, "The commit kept losing to concurrent changes: try again");
}

Task<Loaded> Commit(Context& context, Change change) {
  std::vector<Change> changes;
  changes.push_back(std::move(change));
  co_return std::move((co_await Commit(context, std::move(changes))).front());
}

const Entity* FindNamesake(const Directory& directory, const Entity& parent,
                           std::string_view name) {
  const Entity* table = directory.FindLookalike(parent.id, Kind::kTable, name);
  return table != nullptr ? table : directory.FindLookalike(parent.id, Kind::kView, name);
}

void RequireFreeName(const Directory& directory, const Entity& parent, Kind kind,
                     const std::string& name) {
  const Entity* namesake = FindNamesake(directory, parent, name);
  if (namesake == nullptr) return;
  Fail(ErrorKind::kAlreadyExists, "{} {}already exists: {}{}", Capitalize(NameOf(namesake->kind)),
       namesake->kind == kind ? "" : "with same name ",
       ObjectName::Of(directory, *namesake).Display(),
       namesake->name == name ? "" : " (names cannot differ only in '+' and space)");
}

}  // namespace sluice::catalog
