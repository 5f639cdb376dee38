#include "iceberg/schema.h"

#include <algorithm>
#include <array>
#include <set>

#include "base/error.h"
#include "base/text.h"
#include "iceberg/single_value.h"

namespace sluice::iceberg {
namespace {

constexpr auto kPlainTypes =
    std::to_array<std::string_view>({"boolean", "int", "long", "float", "double", "date", "time",
                                     "timestamp", "timestamptz", "string", "uuid", "binary"});
// Types of format 3 whose only possible default is null.
constexpr auto kOpaqueTypes =
    std::to_array<std::string_view>({"unknown", "variant", "geometry", "geography"});
constexpr auto kNanosecondTypes =
    std::to_array<std::string_view>({"timestamp_ns", "timestamptz_ns"});
constexpr std::int64_t kMaxDecimalPrecision = 38;

// The spelling under which two primitive types are equal.
std::string Canonical(std::string_view type) {
  std::string text = ToLower(type);
  const auto parameters = std::ranges::find_first_of(text, std::string_view("(["));
  text.erase(std::remove(parameters, text.end(), ' '), text.end());
  return text;
}

bool ParametersFit(std::string_view name, std::string_view parameters) {
  if (parameters.empty()) {
    return std::ranges::contains(kPlainTypes, name) || std::ranges::contains(kOpaqueTypes, name) ||
           std::ranges::contains(kNanosecondTypes, name);
  }
  if (!parameters.starts_with(name == "fixed" ? '[' : '(') ||
      !parameters.ends_with(name == "fixed" ? ']' : ')')) {
    return false;
  }
  const Pieces values = Split(parameters.substr(1, parameters.size() - 2), ',');
  const auto number = [&](std::size_t i) { return ParseInteger(values[i]).value_or(-1); };
  if (name == "fixed") return values.size() == 1 && number(0) >= 0 && std::in_range<int>(number(0));
  if (name == "decimal") {
    return values.size() == 2 && number(0) > 0 && number(0) <= kMaxDecimalPrecision &&
           number(1) >= 0 && std::in_range<int>(number(1));
  }
  return name == "geometry" || name == "geography";
}

// Validates a schema, and gathers its index and its signature.
class Walker {
 public:
  explicit Walker(int format_version) : format_version_(format_version) {}

  void WalkSchema(const Input& schema) {
    if (schema["type"].String() != "struct") schema["type"].Reject("must be \"struct\"");
    WalkStruct(schema, {.always_present = true});
    std::set<std::int32_t> identifiers;
    for (const Input& id : schema.OptionalItems("identifier-field-ids")) {
      CheckIdentifier(id);
      identifiers.insert(id.Int());
    }
    for (const std::int32_t id : identifiers) signature += fmt::format("#{}", id);
  }

  SchemaIndex index;
  std::string signature;

 private:
  void CheckIdentifier(const Input& id) const {
    const auto found = index.columns.find(id.Int());
    if (found == index.columns.end()) id.Reject("names no field of the schema");
    constexpr auto kUnfit =
        std::to_array<std::string_view>({"struct", "list", "map", "float", "double"});
    const Column& column = found->second;
    if (!column.always_present || column.in_collection ||
        std::ranges::contains(kUnfit, column.type)) {
      id.Reject("must name a required primitive field, not floating-point, outside lists and maps");
    }
  }

  void WalkStruct(const Input& type, const Column& parent) {
    for (const Input& field : type["fields"].Items()) {
      const std::string_view name = field["name"].String();
      AppendQuoted(signature, name);
      AppendQuoted(signature, field.OptionalString("doc"));
      const Column& column =
          WalkField(name, field["id"], field["type"], field["required"].Bool(), parent);
      for (const std::string_view key : {"initial-default", "write-default"}) {
        const auto value = field.Find(key);
        if (!value) continue;
        if (key == "initial-default") RequireFormat3(*value);
        const std::string type_text =
            field["type"].value().is_string() ? Canonical(field["type"].String()) : column.type;
        if (!IsValueOfType(value->value(), type_text)) {
          value->Reject(fmt::format("is not a value of type {}", type_text));
        }
        signature.append(key).append(Serialize(value->value()));
      }
    }
  }

  const Column& WalkField(std::string_view name, const Input& id, const Input& type, bool required,
                          const Column& parent) {
    const auto [entry, is_new] = index.columns.try_emplace(id.Int());
    if (!is_new) id.Reject(fmt::format("repeats the field id {}", id.Int()));
    Column& column = entry->second;
    column.name_hash =
        parent.type.empty() ? HashName(name) : HashName(name, HashName(".", parent.name_hash));
    if (!index.ids_by_name_hash.emplace(column.name_hash, id.Int()).second) {
      id.Reject(fmt::format("belongs to '{}', whose full name another field has", name));
    }
    column.in_collection = parent.in_collection || parent.type == "list" || parent.type == "map";
    column.always_present = required && parent.always_present;
    signature += fmt::format("{}{}<", id.Int(), required ? '!' : '?');
    if (type.value().is_string()) {
      column.type = WalkPrimitive(type);
      if (required && column.type == "unknown") type.Reject("is unknown, so it cannot be required");
    } else {
      column.type = type["type"].String();
      WalkNested(type, column);
    }
    signature += '>';
    return column;
  }

  void WalkNested(const Input& type, const Column& column) {
    signature += column.type;
    if (column.type == "struct") {
      WalkStruct(type, column);
    } else if (column.type == "list") {
      WalkField("element", type["element-id"], type["element"], type["element-required"].Bool(),
                column);
    } else if (column.type == "map") {
      WalkField("key", type["key-id"], type["key"], true, column);
      WalkField("value", type["value-id"], type["value"], type["value-required"].Bool(), column);
    } else {
      type["type"].Reject(R"(must be "struct", "list" or "map")");
    }
  }

  std::string WalkPrimitive(const Input& type) {
    const std::string text = Canonical(type.String());
    std::string name = text.substr(0, text.find_first_of("(["));
    if (type.String().ends_with(' ') ||
        !ParametersFit(name, std::string_view(text).substr(name.size()))) {
      type.Reject(fmt::format("is not an Iceberg type: {}", type.String()));
    }
    if (std::ranges::contains(kOpaqueTypes, name) ||
        std::ranges::contains(kNanosecondTypes, name)) {
      RequireFormat3(type);
    }
    AppendQuoted(signature, text);
    return name;
  }

  void RequireFormat3(const Input& feature) const {
    if (format_version_ >= 3) return;
    feature.Reject(fmt::format("is {}, which is not supported until format version 3 (this is {})",
                               Serialize(feature.value()), format_version_));
  }

  int format_version_;
};

// Numbers all the fields of one type before any field nested in them, as the Java library does.
void Renumber(json::value& type, IdMapping& mapping) {
  json::object* object = type.if_object();
  if (object == nullptr) return;
  const auto assign = [&](json::value& id) {
    const auto fresh = static_cast<std::int32_t>(mapping.size() + 1);
    mapping[id.as_int64()] = fresh;
    id = fresh;
  };
  const json::value& kind = object->at("type");
  if (kind == "struct") {
    json::array& fields = object->at("fields").as_array();
    for (json::value& field : fields) assign(field.at("id"));
    for (json::value& field : fields) Renumber(field.at("type"), mapping);
  } else if (kind == "list") {
    assign(object->at("element-id"));
    Renumber(object->at("element"), mapping);
  } else {
    assign(object->at("key-id"));
    assign(object->at("value-id"));
    Renumber(object->at("key"), mapping);
    Renumber(object->at("value"), mapping);
  }
}

std::string Signature(const Input& schema) {
  Walker walker(kMaxFormatVersion);
  walker.WalkSchema(schema);
  return std::move(walker.signature);
}

}  // namespace

// FNV-1a, because it can be continued.
std::uint64_t HashName(std::string_view text, std::uint64_t so_far) {
  constexpr std::uint64_t kPrime = 0x100000001b3;
  for (const unsigned char byte : text) so_far = (so_far ^ byte) * kPrime;
  return so_far;
}

SchemaIndex IndexSchema(const Input& schema, int format_version) {
  Walker walker(format_version);
  walker.WalkSchema(schema);
  return std::move(walker.index);
}

json::object RenumberSchema(const Input& schema, IdMapping& mapping) {
  json::value fresh = schema.value();
  Renumber(fresh, mapping);
  if (schema.Find("identifier-field-ids")) {
    for (json::value& id : fresh.at("identifier-field-ids").as_array()) {
      id = mapping.at(id.as_int64());
    }
  }
  return std::move(fresh.get_object());
}

const NumberedList::Traits kSchemas = {"schemas", "schema-id", "schema", 0, Signature};

}  // namespace sluice::iceberg
