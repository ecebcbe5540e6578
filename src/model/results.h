// A finished `run` or `merge`, as a results folder keeps it.
#pragma once

#include <map>
#include <string>

#include "model/report.h"
#include "model/toolchain.h"

namespace samegrind {

/// When, of what and with what results were made. No finding depends on it.
struct Provenance {
  /// In UTC: "2031-01-31T02:00:05.123456Z".
  std::string started;
  /// Empty outside a repository.
  std::string commit;
  /// The profiler, the architecture and the C library.
  Toolchain machine;
  /// The `counting_version` of the samegrind that made them. Earlier ones did not store it.
  uint64_t counting = 0;
};

/// "2031-01-31", of such a time.
inline std::string day_of(const std::string& time) { return time.substr(0, time.find('T')); }

struct ProgramSummary {
  std::string compiler;
  /// Of each check; `golden` is off without a golden folder.
  Levels levels;

  [[nodiscard]] Level level_of(Check check) const {
    const auto it = levels.find(name_of(check));
    return it != levels.end() ? it->second : Level::off;
  }
};

struct Results {
  Report report;
  Provenance provenance;
  /// The suite file; empty for a bare command.
  std::string suite;
  /// By name.
  std::map<std::string, ProgramSummary> programs;
};

/// Applies `--check` and `--strict` to results that exist. Throws an input error for raising a
/// check that was off, which would pass unseen.
void change_levels(const Levels& asked, bool strict, Results& results);

}  // namespace samegrind
