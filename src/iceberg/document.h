#pragma once

#include <array>
#include <cstdint>
#include <deque>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/json.h"

namespace sluice::iceberg {

// The lists that grow with every commit. They are indexed, and never parsed again.
enum class History : std::uint8_t { kSnapshots, kSnapshotLog, kMetadataLog };
inline constexpr std::size_t kHistoryCount = 3;

struct HistoryEntry {
  std::int64_t snapshot_id = 0;  // 0 in the metadata log
  std::int64_t timestamp_ms = 0;
  std::string_view json;
};

// A metadata file as compact JSON text, with the place of each top-level member. Immutable.
class Document {
 public:
  Document() = default;
  Document(const Document&) = delete;
  Document& operator=(const Document&) = delete;

  // Checks only that `text` is one well-formed JSON object with well-formed history lists.
  static std::shared_ptr<const Document> Parse(std::string_view text);

  const std::string& text() const { return text_; }
  std::size_t MemoryBytes() const;

  // The parsed member, or null if it is absent.
  json::value Get(std::string_view key) const;

  const std::vector<HistoryEntry>& history(History list) const {
    return history_[std::to_underlying(list)];
  }

 private:
  friend class Draft;

  static constexpr std::size_t kMaxMembers = 256;

  struct Member {
    std::string key;
    std::string_view json;
  };

  void Index();

  std::string text_;
  std::vector<Member> members_;
  std::array<std::vector<HistoryEntry>, kHistoryCount> history_;
};

using DocumentPtr = std::shared_ptr<const Document>;

// The next version of a document. Members are parsed when first used, and the text of those left
// unchanged is copied as it is: unknown fields survive, and an edit costs what it touches.
class Draft {
 public:
  explicit Draft(DocumentPtr base = std::make_shared<const Document>());

  // Empty if the member is absent or null. Valid until the member is next changed.
  std::optional<Input> Find(std::string_view key);
  // Rejects a member that is absent or null.
  Input operator[](std::string_view key);

  void Set(std::string_view key, json::value value);
  void SetIfAbsent(std::string_view key, json::value value);
  void Erase(std::string_view key);
  // Each creates the member if it is absent. The reference lasts as long as the draft.
  json::object& EditObject(std::string_view key);
  json::array& EditArray(std::string_view key);

  const std::vector<HistoryEntry>& history(History list) const;
  std::vector<HistoryEntry>& EditHistory(History list);
  void Append(History list, std::int64_t snapshot_id, std::int64_t timestamp_ms,
              const json::value& entry);

  // True if the draft says anything that its base does not.
  bool Changed() const;
  DocumentPtr Finish() const;

 private:
  struct Member {
    std::string key;
    std::string_view original;  // empty if the base lacks it
    std::optional<json::value> value;
    bool edited = false;
    bool erased = false;
  };

  Member* Lookup(std::string_view key);
  Member& Revive(std::string_view key);
  json::value& Edit(std::string_view key, json::value initial);

  DocumentPtr base_;
  std::deque<Member> members_;
  std::array<std::optional<std::vector<HistoryEntry>>, kHistoryCount> history_;
  std::deque<std::string> appended_;  // owns the text of new history entries
};

}  // namespace sluice::iceberg
