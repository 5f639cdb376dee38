#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <initializer_list>
#include <map>
#include <memory>
#include <string_view>
#include <variant>

struct sqlite3;
struct sqlite3_stmt;

namespace sluice::sqlite {

class Row {
 public:
  explicit Row(sqlite3_stmt* statement) : statement_(statement) {}
  std::int64_t Integer(int column) const;
  std::string_view Text(int column) const;

 private:
  sqlite3_stmt* statement_;
};

// One connection. Every failure is kUnavailable.
class Database {
 public:
  using Parameter = std::variant<std::int64_t, std::string_view>;

  explicit Database(const std::filesystem::path& file);

  // One statement, prepared once for each string literal.
  void Run(const char* sql, std::initializer_list<Parameter> parameters = {},
           const std::function<void(const Row&)>& visit = nullptr);
  void RunScript(const char* sql);

  // Runs `work` in a transaction that `begin` opens, and rolls it back if anything throws.
  void Transact(const char* begin, const std::function<void()>& work);

 private:
  void Check(int status) const;

  std::unique_ptr<sqlite3, int (*)(sqlite3*)> connection_;
  std::map<const char*, std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)>> statements_;
};

}  // namespace sluice::sqlite
