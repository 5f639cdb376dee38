#include "audit/trail.h"

#include <fcntl.h>
#include <fmt/chrono.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/error.h"
#include "base/log.h"
#include "base/text.h"
#include "base/units.h"

namespace sluice {
namespace {

constexpr Duration kFlushInterval(200);
constexpr std::size_t kFlushBytes = kMiB;
constexpr std::size_t kMaxQueuedBytes = 128 * kMiB;
constexpr std::size_t kTypicalRecordBytes = 512;

[[noreturn]] void FailUnrecorded() {
  Fail(ErrorKind::kUnavailable, "the audit trail cannot be written");
}

}  // namespace

AuditTrail::AuditTrail(const std::filesystem::path& file)
    : file_(File::Open(file, O_RDWR | O_CREAT | O_APPEND)) {
  // A crash can cut the last line short; the next record must not join it.
  char last = '\n';
  const auto size = static_cast<off_t>(file_.Size());
  if (size > 0 && pread(file_.descriptor(), &last, 1, size - 1) == 1 && last != '\n') {
    file_.WriteAll("\n");
  }
  writer_ = std::jthread([this](const std::stop_token& stop) { RunWriter(stop); });
}

std::string AuditTrail::Begin(std::string_view event) {
  thread_local std::int64_t formatted_ms = 0;
  thread_local std::string opening;
  if (const std::int64_t now_ms = NowMs(); now_ms != formatted_ms) {
    formatted_ms = now_ms;
    opening = fmt::format(R"({{"time":"{:%FT%T}Z")", std::chrono::sys_time(Duration(now_ms)));
  }
  std::string record;
  record.reserve(kTypicalRecordBytes);
  record += opening;
  AppendMember(record, "event", event);
  return record;
}

void AuditTrail::Append(std::string_view record) {
  const std::scoped_lock lock(mutex_);
  if (!healthy_ || queued_.size() > kMaxQueuedBytes) FailUnrecorded();
  const bool was_small = queued_.size() < kFlushBytes;
  sluice::Append(queued_, record, "}\n");
  if (was_small && queued_.size() >= kFlushBytes) urgent_.notify_one();
}

Task<> AuditTrail::Sync() {
  bool synced = false;
  co_await Suspend([&](Resume resume) {
    const std::scoped_lock lock(mutex_);
    waiting_.emplace_back([&synced, resume = std::move(resume)](bool durable) mutable {
      synced = durable;
      resume();
    });
    urgent_.notify_one();
  });
  if (!synced) FailUnrecorded();
}

void AuditTrail::Close() { writer_ = {}; }

void AuditTrail::RunWriter(const std::stop_token& stop) {
  std::string lines;  // kept until they are durable
  for (bool last_round = false; !last_round;) {
    std::unique_lock lock(mutex_);
    urgent_.wait_for(lock, stop, kFlushInterval, [this] {
      return !waiting_.empty() || (healthy_ && queued_.size() >= kFlushBytes);
    });
    last_round = stop.stop_requested();
    if (lines.empty()) {
      lines.swap(queued_);
    } else {
      lines += std::exchange(queued_, {});
    }
    auto waiting = std::exchange(waiting_, {});
    lock.unlock();
    if (!lines.empty()) Write(lines);
    for (auto& notify : waiting) notify(lines.empty());
  }
}

// Empties `lines` once they are durable.
void AuditTrail::Write(std::string& lines) {
  try {
    if (healthy_) {
      durable_bytes_ = file_.Size();
    } else if (file_.Size() > durable_bytes_ &&
               ftruncate(file_.descriptor(), static_cast<off_t>(durable_bytes_)) != 0) {
      FailFromErrno("remove a partial write from", file_.path());
    }
    file_.WriteAll(lines);
    file_.Sync();
    file_.ReleasePages();
    lines.clear();
    if (!healthy_.exchange(true)) Log(LogLevel::kInfo, "the audit trail can be written again");
  } catch (const Error& error) {
    if (healthy_.exchange(false)) {
      Log(LogLevel::kError, "the audit trail cannot be written; refusing requests",
          {{"cause", error.what()}});
    }
  }
}

}  // namespace sluice
