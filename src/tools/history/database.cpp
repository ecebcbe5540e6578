#include "tools/history/database.h"

#include <fmt/format.h>
#include <sqlite3.h>

#include "base/error.h"
#include "base/files.h"

namespace samegrind {

Database::Rows::Rows(const Database& database, sqlite3_stmt* statement)
    : database_(database), statement_(statement, sqlite3_finalize) {}

bool Database::Rows::next() {
  const int status = sqlite3_step(statement_.get());
  database_.require(status);
  return status == SQLITE_ROW;
}

std::string Database::Rows::text(int column) const {
  const auto* bytes = static_cast<const char*>(sqlite3_column_blob(statement_.get(), column));
  const auto size = static_cast<size_t>(sqlite3_column_bytes(statement_.get(), column));
  return bytes != nullptr ? std::string(bytes, size) : "";
}

std::optional<uint64_t> Database::Rows::number(int column) const {
  if (sqlite3_column_type(statement_.get(), column) == SQLITE_NULL) return std::nullopt;
  return static_cast<uint64_t>(sqlite3_column_int64(statement_.get(), column));
}

Database::Database(std::string path) : path_(std::move(path)), handle_(nullptr, sqlite3_close) {
  sqlite3* handle = nullptr;
  // To SQLite, ":memory:" and "file:..." are no plain names. An absolute path is.
  const int status = sqlite3_open(real_path(path_).c_str(), &handle);
  handle_.reset(handle);
  require(status);
  constexpr int patience_in_milliseconds = 120'000;
  sqlite3_busy_timeout(handle, patience_in_milliseconds);
}

void Database::script(const std::string& sql) const {
  require(sqlite3_exec(handle_.get(), sql.c_str(), nullptr, nullptr, nullptr));
}

Database::Rows Database::query(const char* sql, const std::vector<Parameter>& parameters) const {
  sqlite3_stmt* statement = nullptr;
  require(sqlite3_prepare_v2(handle_.get(), sql, -1, &statement, nullptr));
  Rows rows(*this, statement);
  int position = 0;
  for (const Parameter& parameter : parameters) {
    ++position;
    if (const auto* text = std::get_if<std::string>(&parameter)) {
      require(sqlite3_bind_text64(statement, position, text->data(), text->size(), SQLITE_TRANSIENT,
                                  SQLITE_UTF8));
    } else if (const auto& number = std::get<1>(parameter)) {
      require(sqlite3_bind_int64(statement, position, static_cast<int64_t>(*number)));
    }
  }
  return rows;
}

std::optional<uint64_t> Database::execute(const char* sql,
                                          const std::vector<Parameter>& parameters) const {
  Rows rows = query(sql, parameters);
  return rows.next() ? rows.number(0) : std::nullopt;
}

void Database::require(int status) const {
  if (status == SQLITE_OK || status == SQLITE_ROW || status == SQLITE_DONE) return;
  const bool is_unreadable =
      status == SQLITE_NOTADB || status == SQLITE_CORRUPT || status == SQLITE_ERROR;
  throw Error(is_unreadable ? ExitStatus::bad_input : ExitStatus::unfinished,
              fmt::format("{}: {}; nothing was recorded", path_, sqlite3_errmsg(handle_.get())));
}

}  // namespace samegrind
