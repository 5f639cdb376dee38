#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>

#include "iceberg/document.h"

namespace sluice::iceberg {

// A metadata list whose entries have ids and are never stored twice: schemas, partition specs,
// sort orders or view versions. The list is parsed only if it is used.
class NumberedList {
 public:
  struct Traits {
    std::string_view list_key;
    std::string_view id_key;
    std::string_view noun;
    std::int32_t first_id;
    // Equal for two entries exactly when one can stand for the other.
    std::string (*signature)(const Input& entry);
  };

  NumberedList(Draft& draft, const Traits& traits) : draft_(draft), traits_(traits) {}

  struct Added {
    std::int32_t id;
    bool is_new;
  };

  // Finds an equal entry. Failing that, adds `entry` as `fixed_id` or the highest id plus one.
  Added Add(json::object entry, std::optional<std::int32_t> fixed_id = std::nullopt);

  // The id that `id` names, with -1 standing for the last one added. Rejects an unknown id.
  std::int32_t Resolve(const Input& id);

  // Valid until the list is next changed.
  Input Get(const Input& id);

  // Ignores unknown ids. Rejects the id that the member `in_use_key` holds.
  void Remove(const Input& ids, std::string_view in_use_key);

 private:
  std::map<std::int32_t, std::size_t>& Positions();

  Draft& draft_;
  const Traits& traits_;
  std::optional<std::map<std::int32_t, std::size_t>> positions_;
  std::unordered_map<std::string, std::int32_t> by_signature_;
  std::optional<std::int32_t> last_added_;
  int removals_ = 0;
};

}  // namespace sluice::iceberg
