#include "base/json.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "base/error.h"
#include "base/text.h"

namespace sluice {

namespace {

constexpr std::size_t kMaxListItems = 500'000;

bool IsFinite(const json::value& value) {
  if (const auto* items = value.if_array()) return std::ranges::all_of(*items, IsFinite);
  if (const auto* members = value.if_object()) {
    return std::ranges::all_of(*members,
                               [](const auto& member) { return IsFinite(member.value()); });
  }
  return !value.is_double() || std::isfinite(value.get_double());
}

// Every request writes dozens of short strings, for which a serializer costs too much to set up.
bool NeedsEscapes(std::string_view text) {
  static constexpr auto kEscaped = [] {
    std::array<bool, 256> escaped{};
    std::fill_n(escaped.begin(), 0x20, true);
    escaped['"'] = escaped['\\'] = true;
    return escaped;
  }();
  bool found = false;
#pragma GCC unroll 8
  for (const unsigned char byte : text) found |= kEscaped[byte];
  return found;
}

}  // namespace

json::value ParseJson(std::string_view text, std::size_t max_depth) {
  json::parse_options options;
  options.max_depth = max_depth;
  options.numbers = json::number_precision::precise;
  json::parser parser({}, options);
  boost::system::error_code error;
  const std::size_t offset = parser.write(text, error);
  if (error) Reject("Malformed JSON near byte {}: {}", offset, error.message());
  json::value value = parser.release();
  if (!IsFinite(value)) Reject("Malformed JSON: a number is out of range");
  return value;
}

std::string Serialize(const json::value& value) { return json::serialize(value); }

void AppendQuoted(std::string& out, std::string_view text) {
  if (NeedsEscapes(text)) {
    out += json::serialize(json::string_view(text));
    return;
  }
  Append(out, "\"", text, "\"");
}

void AppendQuotedList(std::string& out, const std::vector<std::string>& texts) {
  out += '[';
  for (const std::string& text : texts) {
    if (out.back() != '[') out += ',';
    AppendQuoted(out, text);
  }
  out += ']';
}

void AppendMember(std::string& out, std::string_view key, std::string_view text) {
  const std::string_view opening = out.empty() || out.back() == '{' ? "\"" : ",\"";
  if (NeedsEscapes(text)) {
    Append(out, opening, key, "\":", json::serialize(json::string_view(text)));
  } else {
    Append(out, opening, key, "\":\"", text, "\"");
  }
}

json::object ToJson(const Properties& properties) {
  json::object object(properties.size());
  for (const auto& [key, value] : properties) object.emplace(key, value);
  return object;
}

json::array ToJson(const std::vector<std::string>& texts) {
  return json::array(texts.begin(), texts.end());
}

Input Input::operator[](std::string_view key) const {
  auto member = Find(key);
  if (!member) sluice::Reject("Field '{}' is required", PathOf(key));
  return *std::move(member);
}

std::optional<Input> Input::Find(std::string_view key) const {
  const json::value* member = Object().if_contains(key);
  if (member == nullptr || member->is_null()) return std::nullopt;
  return Input(*member, PathOf(key));
}

std::string_view Input::String() const {
  if (!value_->is_string()) Reject("must be a string");
  return value_->get_string();
}

std::int64_t Input::Long() const {
  if (!value_->is_int64()) Reject("must be a 64-bit integer");
  return value_->get_int64();
}

std::int32_t Input::Int() const {
  if (!value_->is_int64() || !std::in_range<std::int32_t>(value_->get_int64())) {
    Reject("must be a 32-bit integer");
  }
  return static_cast<std::int32_t>(value_->get_int64());
}

bool Input::Bool() const {
  if (!value_->is_bool()) Reject("must be true or false");
  return value_->get_bool();
}

const json::object& Input::Object() const {
  if (!value_->is_object()) Reject("must be an object");
  return value_->get_object();
}

std::vector<Input> Input::Items() const {
  if (!value_->is_array()) Reject("must be an array");
  if (value_->get_array().size() > kMaxListItems)
    Reject(fmt::format("has more than {} entries", kMaxListItems));
  const auto list_path = std::make_shared<const std::string>(path());
  std::vector<Input> items;
  items.reserve(value_->get_array().size());
  for (const json::value& item : value_->get_array()) {
    Input& added = items.emplace_back(item);
    added.list_path_ = list_path;
    added.index_ = items.size() - 1;
  }
  return items;
}

std::vector<std::string> Input::Strings() const {
  std::vector<std::string> texts;
  for (const Input& item : Items()) texts.emplace_back(item.String());
  return texts;
}

Properties Input::StringMap() const {
  Properties properties;
  for (const auto& [key, value] : Object()) {
    properties.emplace(key, Input(value, PathOf(key)).String());
  }
  return properties;
}

std::string Input::OptionalString(std::string_view key) const {
  return std::string(Find(key).transform(&Input::String).value_or(""));
}

bool Input::OptionalBool(std::string_view key) const {
  return Find(key).transform(&Input::Bool).value_or(false);
}

std::optional<std::int64_t> Input::OptionalLong(std::string_view key) const {
  return Find(key).transform(&Input::Long);
}

std::vector<Input> Input::OptionalItems(std::string_view key) const {
  return Find(key).transform(&Input::Items).value_or(std::vector<Input>());
}

std::vector<std::string> Input::OptionalStrings(std::string_view key) const {
  return Find(key).transform(&Input::Strings).value_or(std::vector<std::string>());
}

Properties Input::OptionalStringMap(std::string_view key) const {
  return Find(key).transform(&Input::StringMap).value_or(Properties());
}

std::string Input::path() const {
  return list_path_ ? fmt::format("{}[{}]", *list_path_, index_) : path_;
}

void Input::Reject(std::string_view problem) const {
  if (path().empty()) sluice::Reject("The JSON document {}", problem);
  sluice::Reject("Field '{}' {}", path(), problem);
}

std::string Input::PathOf(std::string_view key) const {
  std::string joined = path();
  if (!joined.empty()) joined += '.';
  return joined.append(key);
}

}  // namespace sluice
