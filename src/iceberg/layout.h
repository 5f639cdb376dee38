#pragma once

// Partition specs and sort orders: lists of transforms over a schema's columns.

#include <cstdint>

#include "base/json.h"
#include "iceberg/numbered_list.h"
#include "iceberg/schema.h"

namespace sluice::iceberg {

inline constexpr std::int32_t kFirstPartitionFieldId = 1000;
inline constexpr std::int32_t kUnsortedOrderId = 0;

// The checked fields of a partition spec. One without an id is numbered after `last_field_id`,
// which is raised to the highest id.
json::array ReadPartitionFields(const Input& fields, std::int32_t& last_field_id);

// The checked fields of a sort order.
json::array ReadSortFields(const Input& fields);

// Rejects a partition or sort field whose source is missing from `schema` or unfit for its
// transform.
void CheckSources(const Input& fields, const SchemaIndex& schema);

// For any spec that a table lists, in use or not: rejects a field whose source still exists, if it
// is named like another column or cannot transform that source. Java could not load the table.
void CheckListedSpec(const Input& fields, const SchemaIndex& schema);

// Points checked `fields` at the columns' new ids.
void RemapSources(json::array& fields, const IdMapping& mapping);

extern const NumberedList::Traits kPartitionSpecs;
extern const NumberedList::Traits kSortOrders;

}  // namespace sluice::iceberg
