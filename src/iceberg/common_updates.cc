#include "iceberg/common_updates.h"

#include "base/error.h"
#include "base/ids.h"
#include "base/text.h"

namespace sluice::iceberg {
namespace {

constexpr std::size_t kMaxUpdates = 100'000;

// Early clients wrote property updates under other keys.
Input EitherKey(const Input& update, std::string_view key, std::string_view old_key) {
  return !update.Find(key) && update.Find(old_key) ? update[old_key] : update[key];
}

}  // namespace

std::vector<Input> ReadUpdates(const Input& request) {
  const Input updates = request["updates"];
  if (updates.value().is_array() && updates.value().get_array().size() > kMaxUpdates) {
    updates.Reject(fmt::format("has more than {} entries", kMaxUpdates));
  }
  return updates.Items();
}

bool ApplyCommonUpdate(Draft& draft, const Input& update, std::string_view uuid_key) {
  const std::string_view action = update["action"].String();
  if (action == "assign-uuid") {
    const std::string uuid = ReadUuid(update["uuid"]);
    draft.SetIfAbsent(uuid_key, json::string(uuid));
    if (ReadUuid(draft[uuid_key]) != uuid) update["uuid"].Reject("cannot reassign the UUID");
  } else if (action == "set-location") {
    std::string_view location = update["location"].String();
    while (location.ends_with('/')) location.remove_suffix(1);
    draft.Set("location", json::string(location));
  } else if (action == "set-properties") {
    for (const auto& [key, value] : EitherKey(update, "updates", "updated").StringMap()) {
      draft.EditObject("properties")[key] = value;
    }
  } else if (action == "remove-properties") {
    for (const std::string& key : EitherKey(update, "removals", "removed").Strings()) {
      if (draft.Find("properties")) draft.EditObject("properties").erase(key);
    }
  } else {
    return false;
  }
  return true;
}

void RequireUuid(Draft& draft, const Input& requirement, std::string_view uuid_key,
                 std::string_view label) {
  const std::string_view expected = requirement["uuid"].String();
  const std::string_view actual = draft[uuid_key].String();
  if (!EqualsIgnoreCase(expected, actual)) {
    Fail(ErrorKind::kCommitFailed, "Requirement failed: {} does not match: expected {} != {}",
         label, expected, actual);
  }
}

std::string ReadUuid(const Input& uuid) {
  auto parsed = ParseUuid(uuid.String());
  if (!parsed) uuid.Reject("must be a UUID");
  return *std::move(parsed);
}

std::string TextProperty(Draft& draft, std::string_view key) {
  const auto properties = draft.Find("properties");
  return properties ? properties->OptionalString(key) : "";
}

std::int64_t IntegerProperty(Draft& draft, std::string_view key, std::int64_t fallback) {
  const std::string text = TextProperty(draft, key);
  if (text.empty()) return fallback;
  const auto number = ParseInteger(text);
  if (!number) Reject("Property '{}' must be an integer, not '{}'", key, text);
  return *number;
}

}  // namespace sluice::iceberg
