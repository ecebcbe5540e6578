#include "tools/history/store.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/error.h"
#include "base/files.h"
#include "tools/history/database.h"

namespace samegrind {
namespace {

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
  if (database.execute("SELECT count(*) FROM sqlite_master") == 0U)
    database.script(fmt::format("{} PRAGMA application_id = {}; PRAGMA user_version = 1;", schema,
                                application_id));
  if (database.execute("PRAGMA application_id") != application_id)
    throw input_error(path + " is another program's database; choose another --history");
  if (database.execute("PRAGMA user_version") == 1U) database.script(measurements_table);
  if (const uint64_t version = database.execute("PRAGMA user_version").value_or(0);
      version != history_version) {
    throw input_error(
        fmt::format("{} is a history of version {}, and this samegrind reads up to version {}",
                    path, version, history_version));
  }
}

void insert_night(const Database& database, const NightKey& key, const Night& night) {
  database.execute("DELETE FROM nights WHERE key = ?", {to_hex(key.runs, 32)});
  // A night that was deleted by hand may have left rows, so its id is not given out again.
  const uint64_t id = 1 + database.execute("SELECT max(night) FROM settings").value_or(0);
  database.execute("INSERT INTO nights VALUES (?, ?, ?, ?, ?, ?)",
                   {id, to_hex(key.runs, 32), to_hex(key.content, 32), night.provenance.started,
                    night.provenance.commit, night.runs});
  for (const auto& [fact, value] : night.provenance.machine.facts())
    database.execute("INSERT INTO toolchains VALUES (?, ?, ?)", {id, fact, value});
  for (uint64_t i = 0; i < night.settings.size(); ++i)
    database.execute("INSERT INTO settings VALUES (?, ?, ?)", {id, i, night.settings[i]});
  for (const auto& [name, p] : night.programs) {
    database.execute(
        "INSERT INTO programs VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
        {id, name, p.compiler, join(p.judged, " "), p.cells, p.flaky_cells, p.splits, p.own_cost});
  }
  for (const Total& total : night.totals) {
    for (const auto& [metric, value] : total.metrics)
      database.execute("INSERT INTO measurements VALUES (?, ?, ?, ?, ?, ?)",
                       {id, total.program, total.name, total.setting, metric, value});
  }
  for (const Failure& f : night.failures) {
    for (const std::string& setting : f.settings.empty() ? Strings{""} : f.settings) {
      database.execute(
          "INSERT INTO findings VALUES (?, ?, ?, ?, ?, ?, ?)",
          {id, f.program, f.check, f.function, std::string(name_of(f.level)), setting, f.message});
    }
  }
}

std::vector<Failure> failures_of(const Database& database, uint64_t id) {
  std::vector<Failure> failures;
  for (auto row = database.query("SELECT program, check_name, function, level, message, setting "
                                 "FROM findings WHERE night = ? ORDER BY rowid",
                                 {id});
       row.next();) {
    const Failure f{row.text(0), row.text(1), row.text(2),
                    parse_level(row.text(3)).value_or(Level::waived), row.text(4)};
    const Failure* last = failures.empty() ? nullptr : &failures.back();
    if (last == nullptr || last->program != f.program || last->check != f.check ||
        last->function != f.function || last->level != f.level)
      failures.push_back(f);
    if (!row.text(5).empty()) failures.back().settings.push_back(row.text(5));
  }
  return failures;
}

void read_details(const Database& database, uint64_t id, Night& night) {
  for (auto row = database.query("SELECT fact, value FROM toolchains WHERE night = ?", {id});
       row.next();)
    night.provenance.machine.set_fact(row.text(0), row.text(1));
  for (auto row =
           database.query("SELECT setting FROM settings WHERE night = ? ORDER BY position", {id});
       row.next();)
    night.settings.push_back(row.text(0));
  for (auto row = database.query("SELECT program, compiler, judged, cells, flaky_cells, "
                                 "split_functions, own_instructions FROM programs WHERE night = ?",
                                 {id});
       row.next();) {
    night.programs[row.text(0)] = {row.text(1),
                                   split(row.text(2), " "),
                                   row.number(3).value_or(0),
                                   row.number(4).value_or(0),
                                   row.number(5).value_or(0),
                                   row.number(6)};
  }
  night.failures = failures_of(database, id);
  // Only those of the first setting are plotted.
  const std::string setting = night.settings.empty() ? "" : night.settings[0];
  for (auto row = database.query("SELECT program, name, metric, value FROM measurements WHERE "
                                 "night = ? AND setting = ? ORDER BY program, name",
                                 {id, setting});
       row.next();) {
    if (night.totals.empty() || night.totals.back().program != row.text(0) ||
        night.totals.back().name != row.text(1))
      night.totals.push_back({row.text(0), row.text(1), setting});
    night.totals.back().metrics[row.text(2)] = row.number(3).value_or(0);
  }
}

std::vector<Night> nights_up_to(const Database& database, const std::string& key, uint64_t most) {
  std::vector<Night> nights;
  for (auto row = database.query(
           "SELECT id, started, commit_id, runs FROM nights WHERE (started, id) <= "
           "(SELECT started, id FROM nights WHERE key = ?) ORDER BY started DESC, id DESC LIMIT ?",
           {key, most});
       row.next();) {
    Night& night = nights.emplace_back();
    night.provenance.started = row.text(1);
    night.provenance.commit = row.text(2);
    night.runs = row.number(3).value_or(0);
    read_details(database, row.number(0).value_or(0), night);
  }
  std::reverse(nights.begin(), nights.end());
  return nights;
}

}  // namespace

std::vector<Night> record_night(const std::string& path, const NightKey& key, const Night& night,
                                size_t most) {
  if (path_exists(path) && !is_file(path)) throw input_error("--history " + path + ": not a file");
  make_folders(parent_folder(path));
  const Database database(path);
  const std::string name = to_hex(key.runs, 32);
  // The lock comes first, so that two writers can neither both find a table missing nor deadlock.
  database.script("PRAGMA foreign_keys = ON; BEGIN IMMEDIATE");
  require_schema(database, path);
  if (!database.execute("SELECT id FROM nights WHERE key = ? AND content = ?",
                        {name, to_hex(key.content, 32)}))
    insert_night(database, key, night);
  std::vector<Night> nights = nights_up_to(database, name, most);
  database.script("COMMIT");
  return nights;
}

}  // namespace samegrind
