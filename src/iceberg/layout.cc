#include "iceberg/layout.h"

#include <algorithm>
#include <initializer_list>
#include <limits>
#include <set>

#include "base/error.h"
#include "base/text.h"

namespace sluice::iceberg {
namespace {

// Format 3 allows a transform of several columns.
std::vector<Input> Sources(const Input& field) {
  if (!field.Find("source-id") && field.Find("source-ids")) return field["source-ids"].Items();
  return {field["source-id"]};
}

// The transform's name without its width. Names that Sluice does not know are let through.
std::string TransformName(const Input& field) {
  const Input transform = field["transform"];
  const std::string text = ToLower(transform.String());
  std::string name = text.substr(0, text.find('['));
  if (name.empty()) transform.Reject("must name a transform");
  if (name == "bucket" || name == "truncate") {
    const std::string_view rest = std::string_view(text).substr(name.size());
    const auto width =
        rest.ends_with(']') ? ParseInteger(rest.substr(1, rest.size() - 2)) : std::nullopt;
    if (!width || *width <= 0 || !std::in_range<std::int32_t>(*width)) {
      transform.Reject(fmt::format("needs a positive width, as in {}[16]", name));
    }
  }
  return name;
}

bool Applies(std::string_view transform, std::string_view type) {
  const auto is = [type](std::initializer_list<std::string_view> types) {
    return std::ranges::contains(types, type);
  };
  if (is({"struct", "list", "map"})) return false;
  if (transform == "void") return type != "variant";
  if (transform == "identity") return !is({"variant", "geometry", "geography"});
  if (transform == "bucket") {
    return !is({"boolean", "float", "double", "variant", "geometry", "geography", "unknown"});
  }
  if (transform == "truncate") return is({"int", "long", "decimal", "string", "binary"});
  if (transform == "hour") return type.starts_with("timestamp");
  if (transform == "year" || transform == "month" || transform == "day") {
    return type == "date" || type.starts_with("timestamp");
  }
  return true;
}

void RequireApplies(const Input& field, std::string_view transform, const Column& source) {
  if (Applies(transform, source.type)) return;
  field["transform"].Reject(
      fmt::format("is {}, which does not apply to type {}", transform, source.type));
}

std::string Signature(const Input& layout, std::initializer_list<std::string_view> keys) {
  std::string signature;
  for (const Input& field : layout["fields"].Items()) {
    for (const Input& source : Sources(field)) signature += fmt::format("{},", source.Int());
    AppendQuoted(signature, ToLower(field["transform"].String()));
    for (const std::string_view key : keys) AppendQuoted(signature, field[key].String());
  }
  return signature;
}

// Checks what partition and sort fields share, and returns a copy to adjust.
json::object ReadField(const Input& field) {
  TransformName(field);
  for (const Input& source : Sources(field)) source.Int();
  return field.Object();
}

std::string OneOf(const Input& value, std::string_view first, std::string_view second) {
  std::string text = ToLower(value.String());
  if (text != first && text != second) {
    value.Reject(fmt::format(R"(must be "{}" or "{}")", first, second));
  }
  return text;
}

}  // namespace

json::array ReadPartitionFields(const Input& fields, std::int32_t& last_field_id) {
  json::array checked;
  std::set<std::string_view> names;
  std::set<std::int32_t> ids;
  for (const Input& field : fields.Items()) {
    json::object copy = ReadField(field);
    const Input name = field["name"];
    if (name.String().empty() || !names.insert(name.String()).second) {
      name.Reject("must be unique and not empty");
    }
    const auto given = field.Find("field-id");
    if (!given && last_field_id == std::numeric_limits<std::int32_t>::max()) {
      field.Reject("needs an id, and none is left");
    }
    const std::int32_t id = given ? given->Int() : last_field_id + 1;
    if (!ids.insert(id).second) field.Reject(fmt::format("repeats the field id {}", id));
    last_field_id = std::max(last_field_id, id);
    copy["field-id"] = id;
    checked.push_back(std::move(copy));
  }
  return checked;
}

json::array ReadSortFields(const Input& fields) {
  json::array checked;
  for (const Input& field : fields.Items()) {
    json::object copy = ReadField(field);
    copy["direction"] = OneOf(field["direction"], "asc", "desc");
    copy["null-order"] = OneOf(field["null-order"], "nulls-first", "nulls-last");
    checked.push_back(std::move(copy));
  }
  return checked;
}

void CheckSources(const Input& fields, const SchemaIndex& schema) {
  for (const Input& field : fields.Items()) {
    const std::string transform = TransformName(field);
    if (transform == "void" && field.Find("name"))
      continue;  // a partition field may outlive its source
    for (const Input& source : Sources(field)) {
      const auto found = schema.columns.find(source.Int());
      if (found == schema.columns.end()) {
        source.Reject(fmt::format("names no column of the current schema: {}", source.Int()));
      }
      if (found->second.in_collection) source.Reject("names a field inside a list or map");
      RequireApplies(field, transform, found->second);
    }
  }
}

void CheckListedSpec(const Input& fields, const SchemaIndex& schema) {
  for (const Input& field : fields.Items()) {
    const auto source = field.Find("source-id").transform(&Input::Int);
    if (!source || !schema.columns.contains(*source)) continue;
    if (const std::string transform = TransformName(field);
        transform != "void" && transform != "identity") {
      RequireApplies(field, transform, schema.columns.at(*source));
    }
    const auto column = schema.ids_by_name_hash.find(HashName(field["name"].String()));
    if (column != schema.ids_by_name_hash.end() && column->second != source) {
      field["name"].Reject("is the name of a column that is not its source");
    }
  }
}

void RemapSources(json::array& fields, const IdMapping& mapping) {
  const auto remap = [&](json::value& id) {
    const auto found = id.is_int64() ? mapping.find(id.get_int64()) : mapping.end();
    if (found == mapping.end()) Reject("The source id {} names no column", Serialize(id));
    id = found->second;
  };
  for (json::value& field : fields) {
    for (auto& member : field.as_object()) {
      if (member.key() == "source-id" && !member.value().is_null()) remap(member.value());
      if (member.key() == "source-ids" && member.value().is_array()) {
        std::ranges::for_each(member.value().get_array(), remap);
      }
    }
  }
}

constexpr NumberedList::Traits kPartitionSpecs = {
    "partition-specs", "spec-id", "partition spec", 0,
    [](const Input& spec) { return Signature(spec, {"name"}); }};

constexpr NumberedList::Traits kSortOrders = {
    "sort-orders", "order-id", "sort order", kUnsortedOrderId + 1,
    [](const Input& order) { return Signature(order, {"direction", "null-order"}); }};

}  // namespace sluice::iceberg
