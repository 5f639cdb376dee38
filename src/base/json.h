#pragma once

#include <boost/json.hpp>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace sluice {

namespace json = boost::json;

using Properties = std::map<std::string, std::string, std::less<>>;

// A request may nest less than a file, so that whatever it adds to a file can be read back.
inline constexpr std::size_t kMaxJsonDepth = 200;
inline constexpr std::size_t kMaxRequestDepth = 128;

// Rejects anything but one well-formed UTF-8 JSON value whose numbers are finite.
json::value ParseJson(std::string_view text, std::size_t max_depth = kMaxJsonDepth);
std::string Serialize(const json::value& value);

// Appends UTF-8 `text` as a JSON string.
void AppendQuoted(std::string& out, std::string_view text);
void AppendQuotedList(std::string& out, const std::vector<std::string>& texts);
// Appends "key":"text", after a comma unless `out` is empty or ends an opening brace.
// `key` is the program's own, and needs no escapes.
void AppendMember(std::string& out, std::string_view key, std::string_view text);

json::object ToJson(const Properties& properties);
json::array ToJson(const std::vector<std::string>& texts);

// A view of untrusted JSON that knows where it lies, so that every refusal names its field.
// The value must outlive it.
class Input {
 public:
  explicit Input(const json::value& value, std::string path = {})
      : value_(&value), path_(std::move(path)) {}

  // A member that must be present and not null.
  Input operator[](std::string_view key) const;
  // Empty if the member is absent or null.
  std::optional<Input> Find(std::string_view key) const;

  std::string_view String() const;
  std::int64_t Long() const;
  std::int32_t Int() const;
  bool Bool() const;
  const json::object& Object() const;
  std::vector<Input> Items() const;
  std::vector<std::string> Strings() const;
  Properties StringMap() const;

  // Optional members: each gives its type's empty value if the member is absent or null.
  std::string OptionalString(std::string_view key) const;
  bool OptionalBool(std::string_view key) const;
  std::optional<std::int64_t> OptionalLong(std::string_view key) const;
  std::vector<Input> OptionalItems(std::string_view key) const;
  std::vector<std::string> OptionalStrings(std::string_view key) const;
  Properties OptionalStringMap(std::string_view key) const;

  const json::value& value() const { return *value_; }
  std::string path() const;

  // Refuses with "Field '<path>' <problem>".
  [[noreturn]] void Reject(std::string_view problem) const;

 private:
  std::string PathOf(std::string_view key) const;

  const json::value* value_;
  std::string path_;
  // Instead of `path_`, for the items of a list, which can be many.
  std::shared_ptr<const std::string> list_path_;
  std::size_t index_ = 0;
};

}  // namespace sluice
