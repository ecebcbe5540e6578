// A report arranged for reading: by cell, by fault, and in one line. The renderers share these.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "model/report.h"

namespace samegrind {

/// One program under one setting.
struct Cell {
  /// Warnings of the profiler's faults leave this alone: released Valgrind would paint every cell.
  Level worst = Level::off;
  uint64_t splits = 0;
  bool is_finished = false;
  /// Nothing was profiled, since it would have run like another setting.
  bool is_needless = false;
  /// All its runs are those of an earlier command.
  bool is_reused = false;
  std::vector<const Finding*> findings;

  /// "ok", "same", "reused", "FAIL, 2 split", or "-" if it did not run to its end.
  [[nodiscard]] std::string words() const;
};

/// By program, with all its units, and setting.
using Cells = std::map<std::pair<std::string, std::string>, Cell>;
Cells cells_of(const Matrix& matrix, const Findings& findings);

/// With "(no effect)" or "(unverified)" where that is so.
std::string label_of(const SettingSummary& summary);

/// The findings that say the same of one program or profile, under whichever settings and repeats.
struct Issue {
  const Finding* finding = nullptr;
  Strings settings;
  size_t count = 0;
  Strings measurements;

  /// "golden: parser, under baseline and 3 more"
  [[nodiscard]] std::string title() const;
  /// The first lines of the evidence, each made harmless.
  [[nodiscard]] Strings details() const;
  /// The message, the evidence and what to do, each line made harmless.
  [[nodiscard]] Strings lines() const;
};

/// Errors first, and then the program's faults before the profiler's.
std::vector<Issue> issues_of(const Findings& findings);

/// "FAIL", "WARN" or "WAIVED".
const char* level_word(Level level);
/// "PASS", "FAIL" or "INCOMPLETE".
std::string_view verdict_word(const Report& report);
/// What ran, and how many findings there are.
std::string summary_of(const Report& report);

/// The command that accepts the proposed golden files. git passes over files outside the current
/// folder, so it is for the repository's root.
std::string patch_command(const Report& report, const std::string& results_folder);

}  // namespace samegrind
