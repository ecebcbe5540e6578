// As much of SQLite as the history needs. Values reach a query only as parameters.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

struct sqlite3;
struct sqlite3_stmt;

namespace samegrind {

class Database {
 public:
  using Parameter = std::variant<std::string, std::optional<uint64_t>>;

  class Rows {
   public:
    /// Moves to the next row, if there is one.
    bool next();
    [[nodiscard]] std::string text(int column) const;
    [[nodiscard]] std::optional<uint64_t> number(int column) const;

   private:
    friend class Database;
    Rows(const Database& database, sqlite3_stmt* statement);

    const Database& database_;
    std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)> statement_;
  };

  /// Creates the file if need be. Closing it undoes a transaction that is still open.
  explicit Database(std::string path);

  /// Several statements, without parameters.
  void script(const std::string& sql) const;
  [[nodiscard]] Rows query(const char* sql, const std::vector<Parameter>& parameters = {}) const;
  /// The first column of the first row; nothing if there is no row.
  std::optional<uint64_t> execute(const char* sql,
                                  const std::vector<Parameter>& parameters = {}) const;

 private:
  void require(int status) const;

  std::string path_;
  std::unique_ptr<sqlite3, int (*)(sqlite3*)> handle_;
};

}  // namespace samegrind
