// A report arranged for reading: by cell, by fault, by total, and in one line. The renderers share
// these.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "model/report.h"
#include "report/page.h"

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

/// By program, with all its cases, and setting.
using Cells = std::map<std::pair<std::string, std::string>, Cell>;
Cells cells_of(const Matrix& matrix, const Findings& findings);

/// With "(no effect)" or "(unverified)" where that is so.
std::string label_of(const SettingSummary& summary);

/// The findings that say the same of one program or profile, under whichever settings and repeats.
struct Issue {
  const Finding* finding = nullptr;
  Strings settings;
  Strings measurements;
  /// In their order, with `finding` among them.
  std::vector<const Finding*> findings;

  /// "golden: parser, under baseline and 3 more"
  [[nodiscard]] std::string title() const;
  /// The first lines of the evidence, each made harmless.
  [[nodiscard]] Strings details() const;
  /// The message, the evidence and what to do, each line made harmless.
  [[nodiscard]] Strings lines() const;
};

/// Errors first, and then the program's faults before the profiler's.
std::vector<Issue> issues_of(const Findings& findings);

/// What stands above the trailers of several measurements.
std::string accepting_advice(const std::vector<const Finding*>& findings);

/// The first digits of a hash, or any other name as it is.
std::string short_commit(const std::string& commit);
/// "shop at 0123456789", or without a commit only the name.
std::string project_at(const std::string& project, const std::string& commit);
/// "FAIL", "WARN" or "WAIVED".
const char* level_word(Level level);
/// The word that a report ends with: one of these two, or "INCOMPLETE".
Piece verdict_word(Verdict verdict, const char* passed = "PASS", const char* failed = "FAIL");
/// "parser: it has threads". A note that several programs share stands once.
Strings texts_of_notes(const Findings& notes);
/// What ran, and how many findings there are.
std::string summary_of(const Report& report);

/// What a report says of `Matrix::edited_lines`.
struct Reach {
  /// A sentence, and then its details; none without `--against`.
  Strings lines;
  /// No measurement reaches the change, which a report says first.
  bool is_none = false;
};
/// It lists so many files at most, and so many stretches of lines in each.
Reach reach_of(const Report& report, size_t most);

/// The command that accepts the proposed golden files. git passes over files outside the current
/// folder, so it is for the repository's root.
std::string patch_command(const Report& report, const std::string& results_folder);

/// One metric of one total. It points into the report.
struct TotalRow {
  const Total* total = nullptr;
  std::string metric;
  /// "parser", or "parser, no-avx2" where there are several settings.
  std::string label;
  std::optional<uint64_t> base;
  uint64_t head = 0;

  [[nodiscard]] double impact() const { return base ? impact_of({*base, head}) : 0; }
  [[nodiscard]] bool is_over_limit() const;
  [[nodiscard]] std::string base_text() const;
  /// With "~" where the repeats differ.
  [[nodiscard]] std::string head_text() const;
  /// "+12.5% slower", "unchanged", or "-" without a baseline.
  [[nodiscard]] std::string change_text() const;
  /// "within 2%", "over 2%", or empty if it is not judged.
  [[nodiscard]] std::string limit_text() const;
};

/// Instructions and the metrics that have a limit: those over it first, and then by their change.
/// Unless `every_setting`, each case has only its first row for a metric, and those that fail.
std::vector<TotalRow> total_rows(const Matrix& matrix, bool every_setting);

/// "Totals against main (1a2b3c4d5e)".
std::string totals_heading(const Matrix& matrix);

/// "parser, instructions: 100 -> 112, +12.0% slower, over 2%".
std::string line_of(const TotalRow& row);

}  // namespace samegrind
