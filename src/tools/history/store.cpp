#include <fmt/format.h>
#include <sqlite3.h>

#include <algorithm>
#include <memory>
#include <variant>

#include "base/error.h"
#include "base/files.h"
#include "tools/history/history.h"

namespace samegrind {
namespace {

/// As much of SQLite as the history needs. Values reach a query only as parameters.
class Database {
 public:
  using Parameter = std::variant<std::string, std::optional<uint64_t>>;
  /// One column of one row, read in both ways. NULL is empty, and 0.
  struct Column {
    std::string text;
    uint64_t number = 0;
    bool is_null = false;
  };
  using Rows = std::vector<std::vector<Column>>;

  /// Creates the file if need be. Closing it undoes a transaction that is still open.
  explicit Database(std::string path) : path_(std::move(path)) {
    sqlite3* handle = nullptr;
    // To SQLite, ":memory:" and "file:..." are no plain names. An absolute path is.
    const int status = sqlite3_open(real_path(path_).c_str(), &handle);
    handle_.reset(handle);
    require(status);
    constexpr int patience_in_milliseconds = 120'000;
    sqlite3_busy_timeout(handle, patience_in_milliseconds);
  }

  /// Several statements, without parameters.
  void script(const std::string& sql) const {
    require(sqlite3_exec(handle_.get(), sql.c_str(), nullptr, nullptr, nullptr));
  }

  Rows query(const char* sql, const std::vector<Parameter>& parameters = {}) const {
    sqlite3_stmt* statement = nullptr;
    require(sqlite3_prepare_v2(handle_.get(), sql, -1, &statement, nullptr));
    const std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)> owner(statement, sqlite3_finalize);
    int position = 0;
    for (const Parameter& parameter : parameters) bind(statement, ++position, parameter);
    Rows rows;
    while (require(sqlite3_step(statement)) == SQLITE_ROW) {
      std::vector<Column>& row = rows.emplace_back();
      for (int i = 0; i < sqlite3_column_count(statement); ++i) row.push_back(column(statement, i));
    }
    return rows;
  }

  /// The first column of the first row; 0 if there is no row.
  uint64_t number(const char* sql) const {
    const Rows rows = query(sql);
    return rows.empty() ? 0 : rows[0][0].number;
  }

 private:
  void bind(sqlite3_stmt* statement, int position, const Parameter& parameter) const {
    if (const auto* text = std::get_if<std::string>(&parameter)) {
      require(sqlite3_bind_text64(statement, position, text->data(), text->size(), SQLITE_TRANSIENT,
                                  SQLITE_UTF8));
    } else if (const auto& value = std::get<1>(parameter)) {
      require(sqlite3_bind_int64(statement, position, static_cast<int64_t>(*value)));
    }
  }

  static Column column(sqlite3_stmt* statement, int index) {
    if (sqlite3_column_type(statement, index) == SQLITE_NULL) return {.is_null = true};
    const auto value = static_cast<uint64_t>(sqlite3_column_int64(statement, index));
    const auto* bytes = static_cast<const char*>(sqlite3_column_blob(statement, index));
    const auto size = static_cast<size_t>(sqlite3_column_bytes(statement, index));
    return {bytes != nullptr ? std::string(bytes, size) : "", value};
  }

  int require(int status) const {
    if (status == SQLITE_OK || status == SQLITE_ROW || status == SQLITE_DONE) return status;
    const bool is_unreadable =
        status == SQLITE_NOTADB || status == SQLITE_CORRUPT || status == SQLITE_ERROR;
    throw Error(is_unreadable ? ExitStatus::bad_input : ExitStatus::unfinished,
                fmt::format("{}: {}; nothing was recorded", path_, sqlite3_errmsg(handle_.get())));
  }

  std::string path_;
  std::unique_ptr<sqlite3, int (*)(sqlite3*)> handle_{nullptr, sqlite3_close};
};

constexpr uint64_t history_version = 2;
/// "same", in ASCII.
constexpr uint64_t application_id = 0x73616D65;

constexpr const char* schema = R"(
CREATE TABLE nights (
  id INTEGER PRIMARY KEY, key TEXT NOT NULL UNIQUE, content TEXT NOT NULL, started TEXT NOT NULL,
  commit_id TEXT NOT NULL, runs INTEGER NOT NULL);
CREATE TABLE toolchains (
  night INTEGER NOT NULL REFERENCES nights ON DELETE CASCADE, fact TEXT NOT NULL, value TEXT NOT NULL,
  PRIMARY KEY (night, fact)) WITHOUT ROWID;
CREATE TABLE settings (
  night INTEGER NOT NULL REFERENCES nights ON DELETE CASCADE, position INTEGER NOT NULL,
  setting TEXT NOT NULL, PRIMARY KEY (night, position)) WITHOUT ROWID;
CREATE TABLE programs (
  night INTEGER NOT NULL REFERENCES nights ON DELETE CASCADE, program TEXT NOT NULL,
  compiler TEXT NOT NULL, judged TEXT NOT NULL, cells INTEGER NOT NULL, flaky_cells INTEGER NOT NULL,
  split_functions INTEGER NOT NULL, own_instructions INTEGER,
  PRIMARY KEY (night, program)) WITHOUT ROWID;
CREATE TABLE findings (
  night INTEGER NOT NULL REFERENCES nights ON DELETE CASCADE, program TEXT NOT NULL,
  check_name TEXT NOT NULL, function TEXT NOT NULL, level TEXT NOT NULL, setting TEXT NOT NULL,
  message TEXT NOT NULL);
CREATE INDEX findings_by_night ON findings (night);
)";

/// What version 2 adds to version 1.
constexpr const char* measurements_table = R"(
CREATE TABLE measurements (
  night INTEGER NOT NULL REFERENCES nights ON DELETE CASCADE,
  program TEXT NOT NULL, name TEXT NOT NULL, setting TEXT NOT NULL, metric TEXT NOT NULL,
  value INTEGER NOT NULL,
  PRIMARY KEY (night, program, name, setting, metric)) WITHOUT ROWID;
PRAGMA user_version = 2;
)";

void require_schema(const Database& database, const std::string& path) {
  if (database.number("SELECT count(*) FROM sqlite_master") == 0)
    database.script(fmt::format("{} PRAGMA application_id = {}; PRAGMA user_version = 1;", schema,
                                application_id));
  if (database.number("PRAGMA application_id") != application_id)
    throw input_error(path + " is another program's database; choose another --history");
  if (database.number("PRAGMA user_version") == 1) database.script(measurements_table);
  if (const uint64_t version = database.number("PRAGMA user_version"); version != history_version) {
    throw input_error(
        fmt::format("{} is a history of version {}, and this samegrind reads up to version {}",
                    path, version, history_version));
  }
}

void insert_night(const Database& database, const NightKey& key, const Night& night) {
  database.query("DELETE FROM nights WHERE key = ?", {to_hex(key.runs, 32)});
  // A night that was deleted by hand may have left rows, so its id is not given out again.
  const uint64_t id = 1 + database.number("SELECT max(night) FROM settings");
  database.query("INSERT INTO nights VALUES (?, ?, ?, ?, ?, ?)",
                 {id, to_hex(key.runs, 32), to_hex(key.content, 32), night.provenance.started,
                  night.provenance.commit, night.runs});
  for (const auto& [fact, value] : night.provenance.machine.facts())
    database.query("INSERT INTO toolchains VALUES (?, ?, ?)", {id, fact, value});
  for (uint64_t i = 0; i < night.settings.size(); ++i)
    database.query("INSERT INTO settings VALUES (?, ?, ?)", {id, i, night.settings[i]});
  for (const auto& [name, p] : night.programs) {
    database.query(
        "INSERT INTO programs VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
        {id, name, p.compiler, join(p.judged, " "), p.cells, p.flaky_cells, p.splits, p.own_cost});
  }
  for (const Total& total : night.totals) {
    for (const auto& [metric, value] : total.metrics)
      database.query("INSERT INTO measurements VALUES (?, ?, ?, ?, ?, ?)",
                     {id, total.program, total.name, total.setting, metric, value});
  }
  for (const Failure& f : night.failures) {
    for (const std::string& setting : f.settings.empty() ? Strings{""} : f.settings) {
      database.query(
          "INSERT INTO findings VALUES (?, ?, ?, ?, ?, ?, ?)",
          {id, f.program, f.check, f.function, std::string(name_of(f.level)), setting, f.message});
    }
  }
}

std::vector<Failure> failures_of(const Database& database, uint64_t id) {
  std::vector<Failure> failures;
  for (const auto& row :
       database.query("SELECT program, check_name, function, level, message, setting "
                      "FROM findings WHERE night = ? ORDER BY rowid",
                      {id})) {
    const Failure f{row[0].text, row[1].text, row[2].text,
                    parse_level(row[3].text).value_or(Level::waived), row[4].text};
    const Failure* last = failures.empty() ? nullptr : &failures.back();
    if (last == nullptr || last->program != f.program || last->check != f.check ||
        last->function != f.function || last->level != f.level)
      failures.push_back(f);
    if (!row[5].text.empty()) failures.back().settings.push_back(row[5].text);
  }
  return failures;
}

void read_details(const Database& database, uint64_t id, Night& night) {
  for (const auto& row : database.query("SELECT fact, value FROM toolchains WHERE night = ?", {id}))
    night.provenance.machine.set_fact(row[0].text, row[1].text);
  for (const auto& row :
       database.query("SELECT setting FROM settings WHERE night = ? ORDER BY position", {id}))
    night.settings.push_back(row[0].text);
  for (const auto& row :
       database.query("SELECT program, compiler, judged, cells, flaky_cells, "
                      "split_functions, own_instructions FROM programs WHERE night = ?",
                      {id})) {
    night.programs[row[0].text] = {
        row[1].text,   split(row[2].text, " "),
        row[3].number, row[4].number,
        row[5].number, row[6].is_null ? std::nullopt : std::optional(row[6].number)};
  }
  night.failures = failures_of(database, id);
  // Only those of the first setting are plotted.
  const std::string setting = night.settings.empty() ? "" : night.settings[0];
  for (const auto& row :
       database.query("SELECT program, name, metric, value FROM measurements WHERE "
                      "night = ? AND setting = ? ORDER BY program, name",
                      {id, setting})) {
    if (night.totals.empty() || night.totals.back().program != row[0].text ||
        night.totals.back().name != row[1].text)
      night.totals.push_back({row[0].text, row[1].text, setting});
    night.totals.back().metrics[row[2].text] = row[3].number;
  }
}

std::vector<Night> nights_up_to(const Database& database, const std::string& key) {
  // How far back a failure is traced.
  constexpr uint64_t most = 1000;
  std::vector<Night> nights;
  for (const auto& row : database.query(
           "SELECT id, started, commit_id, runs FROM nights WHERE (started, id) <= "
           "(SELECT started, id FROM nights WHERE key = ?) ORDER BY started DESC, id DESC LIMIT ?",
           {key, most})) {
    Night& night = nights.emplace_back(Night{{row[1].text, row[2].text}, {}, row[3].number});
    read_details(database, row[0].number, night);
  }
  std::ranges::reverse(nights);
  return nights;
}

}  // namespace

Trends record_night(const std::string& path, const NightKey& key, const Night& night) {
  if (path_exists(path) && !is_file(path)) throw input_error("--history " + path + ": not a file");
  make_folders(parent_folder(path));
  const Database database(path);
  const std::string name = to_hex(key.runs, 32);
  // The lock comes first, so that two writers can neither both find a table missing nor deadlock.
  database.script("PRAGMA foreign_keys = ON; BEGIN IMMEDIATE");
  require_schema(database, path);
  const std::string content = to_hex(key.content, 32);
  if (database.query("SELECT id FROM nights WHERE key = ? AND content = ?", {name, content})
          .empty())
    insert_night(database, key, night);
  std::vector<Night> nights = nights_up_to(database, name);
  database.script("COMMIT");
  // The history has no limits, and a drift is judged by tonight's.
  nights.back().totals = night.totals;
  return trends_of(std::move(nights));
}

}  // namespace samegrind
