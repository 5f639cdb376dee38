#include "iceberg/single_value.h"

#include <algorithm>
#include <chrono>

#include "base/ids.h"
#include "base/text.h"

namespace sluice::iceberg {
namespace {

constexpr std::size_t kDateSize = 10;

bool AllDigits(std::string_view text) {
  return text.find_first_not_of("0123456789") == std::string_view::npos;
}

// The number written with exactly `width` digits, or -1.
int Number(std::string_view text, std::size_t width) {
  return text.size() == width && AllDigits(text) ? static_cast<int>(ParseInteger(text).value_or(-1))
                                                 : -1;
}

bool IsDate(std::string_view text) {
  const Pieces parts = Split(text, '-');
  return parts.size() == 3 && Number(parts[0], 4) >= 0 &&
         (std::chrono::year(Number(parts[0], 4)) / Number(parts[1], 2) / Number(parts[2], 2)).ok();
}

bool IsTime(std::string_view text) {
  const Pieces halves = Split(text, '.');
  const Pieces parts = Split(halves[0], ':');
  const auto below = [](std::string_view part, int limit) {
    return Number(part, 2) >= 0 && Number(part, 2) < limit;
  };
  if (parts.size() < 2 || !below(parts[0], 24) || !below(parts[1], 60)) return false;
  if (parts.size() == 2) return halves.size() == 1;
  return parts.size() == 3 && below(parts[2], 60) &&
         (halves.size() == 1 ||
          (halves.size() == 2 && halves[1].size() <= 9 && AllDigits(halves[1])));
}

bool IsTimestamp(std::string_view text, bool with_zone) {
  if (with_zone) {
    const std::string_view zone = text.ends_with('Z') ? "Z" : "+00:00";
    if (!text.ends_with(zone)) return false;
    text.remove_suffix(zone.size());
  }
  return text.size() > kDateSize && IsDate(text.substr(0, kDateSize)) && text[kDateSize] == 'T' &&
         IsTime(text.substr(kDateSize + 1));
}

std::string_view WithoutSign(std::string_view text) {
  return text.starts_with('-') || text.starts_with('+') ? text.substr(1) : text;
}

bool IsDecimal(std::string_view text, std::int64_t scale) {
  std::int64_t exponent = 0;
  if (const std::size_t e = text.find_first_of("eE"); e != std::string_view::npos) {
    const auto given =
        ParseInteger(text.substr(text.substr(e + 1).starts_with('+') ? e + 2 : e + 1));
    if (!given || !std::in_range<std::int32_t>(*given)) return false;
    exponent = *given;
    text = text.substr(0, e);
  }
  const Pieces parts = Split(WithoutSign(text), '.');
  const std::string_view fraction = parts.size() == 2 ? parts[1] : "";
  return parts.size() <= 2 && std::ranges::all_of(parts, AllDigits) &&
         parts[0].size() + fraction.size() > 0 && std::ssize(fraction) - exponent == scale;
}

bool IsTextOfType(std::string_view text, std::string_view type) {
  // A decimal's scale, or the length of a fixed.
  const std::string_view tail = type.substr(type.find_last_of(",[") + 1);
  const std::int64_t parameter = ParseInteger(tail.substr(0, tail.size() - 1)).value_or(-1);
  if (type == "date") return IsDate(text);
  if (type == "time") return IsTime(text);
  if (type.starts_with("timestamp")) return IsTimestamp(text, type.starts_with("timestamptz"));
  if (type == "uuid") return ParseUuid(text).has_value();
  if (type == "binary") return FromHex(text).has_value();
  if (type.starts_with("fixed")) return std::ssize(text) == 2 * parameter && FromHex(text);
  if (type.starts_with("decimal")) return IsDecimal(text, parameter);
  return type == "string";
}

}  // namespace

bool IsValueOfType(const json::value& value, std::string_view type) {
  if (type == "boolean") return value.is_bool();
  if (type == "int") return value.is_int64() && std::in_range<std::int32_t>(value.get_int64());
  if (type == "long") return value.is_int64();
  if (type == "float" || type == "double") return value.is_number();
  if (type == "list") return value.is_array();
  if (type == "struct" || type == "map") return value.is_object();
  return value.is_string() && IsTextOfType(value.get_string(), type);
}

bool IsBase64(std::string_view text) {
  const std::string_view data = text.substr(0, text.find('='));
  const std::string_view padding = text.substr(data.size());
  const auto in_alphabet = [](char c) {
    return c == '+' || c == '/' || (IsPlainCharacter(c) && !std::string_view("-_.").contains(c));
  };
  return std::ranges::all_of(data, in_alphabet) && data.size() % 4 != 1 &&
         (padding.empty() || ((padding == "=" || padding == "==") && text.size() % 4 == 0));
}

}  // namespace sluice::iceberg
