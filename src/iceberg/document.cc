#include "iceberg/document.h"

#include <simdjson.h>

#include "base/error.h"
#include "iceberg/history_keys.h"

namespace sluice::iceberg {
namespace {

namespace ondemand = simdjson::ondemand;

std::int64_t ReadLong(ondemand::object& entry, std::string_view list, std::string_view key) {
  std::int64_t value = 0;
  if (entry[key].get(value) != simdjson::SUCCESS) {
    Reject("Each entry of '{}' needs a 64-bit integer '{}'", list, key);
  }
  return value;
}

std::vector<HistoryEntry> IndexHistory(ondemand::value value, History list) {
  const std::string_view name = kHistoryKeys[std::to_underlying(list)];
  std::vector<HistoryEntry> entries;
  if (value.is_null()) return entries;
  for (ondemand::object object : value.get_array()) {
    HistoryEntry& entry = entries.emplace_back();
    if (list != History::kMetadataLog) entry.snapshot_id = ReadLong(object, name, "snapshot-id");
    entry.timestamp_ms = ReadLong(object, name, "timestamp-ms");
    object.reset().value();
    entry.json = object.raw_json();
  }
  return entries;
}

}  // namespace

DocumentPtr Document::Parse(std::string_view text) {
  constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
  if (text.starts_with(kByteOrderMark)) text.remove_prefix(kByteOrderMark.size());
  auto document = std::make_shared<Document>();
  try {
    // The text is spliced into responses, so all of it is validated, not just what is indexed.
    simdjson::dom::parser validator;
    simdjson::error_code error = validator.allocate(text.size(), kMaxJsonDepth);
    if (error == simdjson::SUCCESS) error = validator.parse(text.data(), text.size()).error();
    std::size_t size = 0;
    document->text_.resize(text.size() + simdjson::SIMDJSON_PADDING);
    if (error == simdjson::SUCCESS) {
      error = simdjson::minify(text.data(), text.size(), document->text_.data(), size);
    }
    if (error != simdjson::SUCCESS) throw simdjson::simdjson_error(error);
    document->text_.resize(size);
    document->Index();
  } catch (const simdjson::simdjson_error& error) {
    Reject("Malformed metadata JSON: {}", error.what());
  }
  return document;
}

void Document::Index() {
  ondemand::parser parser;
  ondemand::document root = parser.iterate(text_.data(), text_.size(), text_.capacity());
  for (ondemand::field field : root.get_object()) {
    Member member{.key = std::string(field.unescaped_key().value())};
    if (std::ranges::contains(members_, member.key, &Member::key)) {
      Reject("Field '{}' appears twice", member.key);
    }
    if (members_.size() == kMaxMembers) Reject("The metadata has over {} fields", kMaxMembers);
    if (const auto list = HistoryNamed(member.key)) {
      history_[std::to_underlying(*list)] = IndexHistory(field.value(), *list);
    } else {
      member.json = field.value().raw_json();
    }
    members_.push_back(std::move(member));
  }
}

std::size_t Document::MemoryBytes() const {
  std::size_t bytes = sizeof(Document) + text_.capacity() + members_.capacity() * sizeof(Member);
  for (const auto& entries : history_) bytes += entries.capacity() * sizeof(HistoryEntry);
  return bytes;
}

json::value Document::Get(std::string_view key) const {
  const auto member = std::ranges::find(members_, key, &Member::key);
  return member == members_.end() ? json::value() : ParseJson(member->json);
}

}  // namespace sluice::iceberg
