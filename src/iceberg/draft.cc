#include <algorithm>
#include <ranges>

#include "base/error.h"
#include "iceberg/document.h"
#include "iceberg/history_keys.h"

namespace sluice::iceberg {

Draft::Draft(DocumentPtr base) : base_(std::move(base)) {
  for (const auto& [key, text] : base_->members_)
    members_.push_back({.key = key, .original = text});
}

Draft::Member* Draft::Lookup(std::string_view key) {
  const auto member = std::ranges::find(members_, key, &Member::key);
  return member == members_.end() ? nullptr : &*member;
}

Draft::Member& Draft::Revive(std::string_view key) {
  Member* member = Lookup(key);
  if (member == nullptr) member = &members_.emplace_back(std::string(key));
  member->erased = false;
  return *member;
}

std::optional<Input> Draft::Find(std::string_view key) {
  Member* member = Lookup(key);
  if (member == nullptr || member->erased) return std::nullopt;
  if (!member->value) member->value = ParseJson(member->original);
  if (member->value->is_null()) return std::nullopt;
  return Input(*member->value, member->key);
}

Input Draft::operator[](std::string_view key) {
  auto member = Find(key);
  if (!member) Reject("Field '{}' is required", key);
  return *std::move(member);
}

void Draft::Set(std::string_view key, json::value value) {
  Member& member = Revive(key);
  member.value = std::move(value);
  member.edited = true;
}

void Draft::SetIfAbsent(std::string_view key, json::value value) {
  if (!Find(key)) Set(key, std::move(value));
}

void Draft::Erase(std::string_view key) {
  if (Member* member = Lookup(key)) member->erased = true;
}

json::value& Draft::Edit(std::string_view key, json::value initial) {
  const bool present = Find(key).has_value();
  Member& member = Revive(key);
  member.edited = true;
  return present && member.value ? *member.value : member.value.emplace(std::move(initial));
}

json::object& Draft::EditObject(std::string_view key) {
  return Edit(key, json::object()).as_object();
}

json::array& Draft::EditArray(std::string_view key) { return Edit(key, json::array()).as_array(); }

const std::vector<HistoryEntry>& Draft::history(History list) const {
  const auto& edited = history_[std::to_underlying(list)];
  return edited ? *edited : base_->history(list);
}

std::vector<HistoryEntry>& Draft::EditHistory(History list) {
  Revive(kHistoryKeys[std::to_underlying(list)]);
  auto& edited = history_[std::to_underlying(list)];
  if (!edited) {
    edited.emplace().reserve(base_->history(list).size() + 1);
    edited->append_range(base_->history(list));
  }
  return *edited;
}

void Draft::Append(History list, std::int64_t snapshot_id, std::int64_t timestamp_ms,
                   const json::value& entry) {
  EditHistory(list).emplace_back(snapshot_id, timestamp_ms,
                                 appended_.emplace_back(Serialize(entry)));
}

bool Draft::Changed() const {
  const auto same_text = [](const HistoryEntry& a, const HistoryEntry& b) {
    return a.json.data() == b.json.data();
  };
  return std::ranges::any_of(members_, [&](const Member& member) {
    if (const auto list = HistoryNamed(member.key)) {
      return !std::ranges::equal(history(*list), base_->history(*list), same_text);
    }
    if (member.erased) return !member.original.empty();
    return member.edited && (member.original.empty() || member.value != ParseJson(member.original));
  });
}

DocumentPtr Draft::Finish() const {
  if (members_.size() > Document::kMaxMembers)
    Reject("The metadata would have over {} fields", Document::kMaxMembers);
  // Views into the text are taken while it is built, so its size is settled first.
  std::vector<std::string> rewritten(members_.size());
  std::size_t size = 2;
  for (const auto& [member, text] : std::views::zip(members_, rewritten)) {
    if (member.edited && member.value) text = Serialize(*member.value);
    constexpr std::size_t kMaxBytesPerEscape = 6;
    size += member.key.size() * kMaxBytesPerEscape + 6;
    size += member.edited ? text.size() : member.original.size();
    if (const auto list = HistoryNamed(member.key)) {
      for (const HistoryEntry& entry : history(*list)) size += entry.json.size() + 1;
    }
  }

  auto next = std::make_shared<Document>();
  std::string& out = next->text_;
  out.reserve(size);
  const auto place = [&out](std::string_view text) {
    if (out.back() != '[' && out.back() != ':') out += ',';
    out += text;
    return std::string_view(out).substr(out.size() - text.size());
  };
  out += '{';
  for (const auto& [member, text] : std::views::zip(members_, rewritten)) {
    if (member.erased) continue;
    if (out.size() > 1) out += ',';
    AppendQuoted(out, member.key);
    out += ':';
    Document::Member& placed = next->members_.emplace_back(member.key);
    if (const auto list = HistoryNamed(member.key)) {
      out += '[';
      auto& entries = next->history_[std::to_underlying(*list)] = history(*list);
      for (HistoryEntry& entry : entries) entry.json = place(entry.json);
      out += ']';
    } else {
      placed.json = place(member.edited ? text : member.original);
    }
  }
  out += '}';
  return next;
}

}  // namespace sluice::iceberg
