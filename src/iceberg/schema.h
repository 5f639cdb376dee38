#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <unordered_map>

#include "base/json.h"
#include "iceberg/numbered_list.h"

namespace sluice::iceberg {

inline constexpr int kMaxFormatVersion = 3;

// Full names such as "a.element.b" are compared by hash, since together they can be far larger
// than their schema.
std::uint64_t HashName(std::string_view text, std::uint64_t so_far = 0xcbf29ce484222325);

// One field of a schema, at any depth. List elements and map keys and values count.
struct Column {
  std::string type;  // without parameters: "decimal", "struct"
  std::uint64_t name_hash = 0;
  bool in_collection = false;
  bool always_present = false;  // it and all its parents are required
};

struct SchemaIndex {
  std::map<std::int32_t, Column> columns;
  std::unordered_map<std::uint64_t, std::int32_t> ids_by_name_hash;

  std::int32_t highest_id() const { return columns.empty() ? 0 : columns.rbegin()->first; }
};

// Rejects a schema that is malformed, or that needs a later format than `format_version`.
SchemaIndex IndexSchema(const Input& schema, int format_version);

using IdMapping = std::map<std::int64_t, std::int32_t>;

// A valid schema with its fields numbered from 1, as for a new table. Fills in old id to new id.
json::object RenumberSchema(const Input& schema, IdMapping& mapping);

extern const NumberedList::Traits kSchemas;

}  // namespace sluice::iceberg
