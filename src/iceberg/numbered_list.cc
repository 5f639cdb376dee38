#include "iceberg/numbered_list.h"

#include <limits>
#include <set>

#include "base/error.h"

namespace sluice::iceberg {
namespace {

constexpr std::int32_t kLastAdded = -1;

}  // namespace

std::map<std::int32_t, std::size_t>& NumberedList::Positions() {
  if (!positions_) {
    positions_.emplace();
    draft_.SetIfAbsent(traits_.list_key, json::array());
    for (const Input& entry : draft_[traits_.list_key].Items()) {
      const Input id = entry[traits_.id_key];
      if (!positions_->emplace(id.Int(), positions_->size()).second) id.Reject("is used twice");
    }
  }
  return *positions_;
}

NumberedList::Added NumberedList::Add(json::object entry, std::optional<std::int32_t> fixed_id) {
  auto& positions = Positions();
  if (by_signature_.empty()) {
    for (const Input& existing : draft_[traits_.list_key].Items()) {
      by_signature_.emplace(traits_.signature(existing), existing[traits_.id_key].Int());
    }
  }
  std::int32_t next = traits_.first_id;
  if (!positions.empty()) {
    const std::int32_t highest = positions.rbegin()->first;
    if (highest == std::numeric_limits<std::int32_t>::max())
      Reject("No {} id is left", traits_.noun);
    next = std::max(next, highest + 1);
  }

  json::value value = std::move(entry);
  const auto [known, is_new] =
      by_signature_.emplace(traits_.signature(Input(value)), fixed_id.value_or(next));
  if (is_new) {
    value.get_object()[traits_.id_key] = known->second;
    if (!positions.emplace(known->second, positions.size()).second) {
      Reject("The {} id {} is taken", traits_.noun, known->second);
    }
    draft_.EditArray(traits_.list_key).push_back(std::move(value));
  }
  last_added_ = known->second;
  return {.id = known->second, .is_new = is_new};
}

std::int32_t NumberedList::Resolve(const Input& id) {
  const std::int32_t wanted = id.Int() == kLastAdded ? last_added_.value_or(kLastAdded) : id.Int();
  if (wanted == kLastAdded) id.Reject(fmt::format("is -1, but no {} was added", traits_.noun));
  if (!Positions().contains(wanted)) {
    id.Reject(fmt::format("names an unknown {}: {}", traits_.noun, wanted));
  }
  return wanted;
}

Input NumberedList::Get(const Input& id) {
  const std::size_t position = Positions().at(Resolve(id));
  return Input(draft_[traits_.list_key].value().at(position),
               fmt::format("{}[{}]", traits_.list_key, position));
}

void NumberedList::Remove(const Input& ids, std::string_view in_use_key) {
  std::set<std::int64_t> doomed;
  for (const Input& id : ids.Items()) {
    if (id.Int() == draft_[in_use_key].Int()) {
      id.Reject(fmt::format("names the {} in use, which cannot be removed", traits_.noun));
    }
    if (Positions().contains(id.Int())) doomed.insert(id.Int());
  }
  if (doomed.empty()) return;
  // Each removal makes the list be indexed anew.
  constexpr int kMaxRemovals = 16;
  if (++removals_ > kMaxRemovals) {
    ids.Reject(fmt::format("is past the limit of {} such updates in a commit: put the ids in one",
                           kMaxRemovals));
  }
  json::array& entries = draft_.EditArray(traits_.list_key);
  const auto removed = std::ranges::remove_if(entries, [&](const json::value& entry) {
    return doomed.contains(entry.at(traits_.id_key).as_int64());
  });
  entries.erase(removed.begin(), removed.end());
  positions_.reset();
  by_signature_.clear();
}

}  // namespace sluice::iceberg
