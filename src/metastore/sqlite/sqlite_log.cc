#include "metastore/sqlite/sqlite_log.h"

#include <array>

#include "base/error.h"
#include "base/text.h"
#include "metastore/sqlite/database.h"

namespace sluice {
namespace {

using sqlite::Row;

// Entry N takes a database from format N to N + 1. A released entry never changes.
constexpr std::array kMigrations = {
    R"sql(
      CREATE TABLE records (id INTEGER PRIMARY KEY, record TEXT NOT NULL) STRICT;
      CREATE TABLE batches (revision INTEGER PRIMARY KEY, batch_id INTEGER NOT NULL,
                            changes TEXT NOT NULL) STRICT;
      INSERT INTO batches VALUES (0, 0, '');
    )sql",
};

constexpr std::int64_t kBatchesKept = 1024;

// One line for each change: the id, a space and the record, which is JSON on one line.
std::string EncodeChanges(const std::vector<RecordChange>& changes) {
  std::string lines;
  for (const auto& [id, record] : changes) lines += fmt::format("{} {}\n", id, record);
  return lines;
}

std::vector<RecordChange> DecodeChanges(std::string_view lines) {
  std::vector<RecordChange> changes;
  for (const std::string_view line : Split(lines, '\n')) {
    const std::size_t space = line.find(' ');
    if (const auto id = ParseInteger(line.substr(0, space))) {
      changes.emplace_back(*id, std::string(line.substr(space + 1)));
    }
  }
  return changes;
}

class SqliteLog final : public RecordLog {
 public:
  explicit SqliteLog(const std::filesystem::path& file) : database_(file) {
    database_.RunScript("PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL;");
    database_.Transact("BEGIN IMMEDIATE", [&] { Migrate(file); });
  }

  Head LoadAll(const std::function<void(std::string_view)>& visit) override {
    Head head;
    database_.Transact("BEGIN", [&] {
      head = ReadHead();
      database_.Run("SELECT record FROM records", {}, [&](const Row& row) { visit(row.Text(0)); });
    });
    return head;
  }

  std::optional<std::vector<Batch>> BatchesAfter(const Head& head) override {
    std::vector<Batch> batches;
    database_.Run("SELECT revision, batch_id, changes FROM batches WHERE revision >= ? ORDER BY 1",
                  {head.revision}, [&](const Row& row) {
                    batches.emplace_back(Head(row.Integer(0), row.Integer(1)),
                                         DecodeChanges(row.Text(2)));
                  });
    if (batches.empty() || batches.front().head != head) return std::nullopt;
    batches.erase(batches.begin());
    return batches;
  }

  bool Append(const Head& expected, const Batch& batch) override {
    bool at_head = false;
    database_.Transact("BEGIN IMMEDIATE", [&] {
      at_head = ReadHead() == expected;
      if (at_head) Store(batch);
    });
    return at_head;
  }

 private:
  void Migrate(const std::filesystem::path& file) {
    std::size_t format = 0;
    database_.Run("PRAGMA user_version", {}, [&](const Row& row) { format = row.Integer(0); });
    if (format > kMigrations.size()) {
      Fail(ErrorKind::kUnavailable,
           "{} has format version {}, and this Sluice reads up to {}: use a newer Sluice",
           file.native(), format, kMigrations.size());
    }
    for (; format < kMigrations.size(); ++format) {
      database_.RunScript(kMigrations[format]);
      database_.RunScript(fmt::format("PRAGMA user_version = {}", format + 1).c_str());
    }
  }

  Head ReadHead() {
    Head head;
    database_.Run("SELECT revision, batch_id FROM batches ORDER BY 1 DESC LIMIT 1", {},
                  [&](const Row& row) { head = {row.Integer(0), row.Integer(1)}; });
    return head;
  }

  void Store(const Batch& batch) {
    for (const auto& [id, record] : batch.changes) {
      if (record.empty()) {
        database_.Run("DELETE FROM records WHERE id = ?", {id});
      } else {
        database_.Run(
            "INSERT INTO records VALUES (?, ?) ON CONFLICT DO UPDATE SET record = excluded.record",
            {id, record});
      }
    }
    const auto [revision, batch_id] = batch.head;
    database_.Run("INSERT INTO batches VALUES (?, ?, ?)",
                  {revision, batch_id, EncodeChanges(batch.changes)});
    if (revision % kBatchesKept == 0) {
      database_.Run("DELETE FROM batches WHERE revision < ?", {revision - kBatchesKept});
    }
  }

  sqlite::Database database_;
};

}  // namespace

std::unique_ptr<RecordLog> OpenSqliteLog(const std::filesystem::path& file) {
  return std::make_unique<SqliteLog>(file);
}

}  // namespace sluice
