// What is measured: a program as a whole, or one of its tests or regions.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/finding.h"
#include "model/suite.h"

namespace samegrind {

constexpr const char* region_source = "region";

/// Where start-up is held so that runs can be forked from it; see engine/preload/start.h.
enum class ForkPoint { none, main, googletest, choice };

/// Which part of its program a case is.
struct CaseId {
  /// Empty for the whole program.
  std::string name;
  /// The name of a harness, or `region_source`.
  std::string source;
  /// Which of the tests in its run it is, from 1, if the harness cannot run it alone.
  std::optional<unsigned> position;
  /// Patterns for the functions that are its body, if its harness has none for all cases.
  Strings body;

  [[nodiscard]] bool is_region() const { return source == region_source; }
  [[nodiscard]] bool is_test() const { return !source.empty() && !is_region(); }
  /// "case", "region" or "program".
  [[nodiscard]] const char* noun() const;
};

/// Tells a program's cases apart in folders and stored files: "bench+BM_sort".
std::string case_key(const std::string& program, const std::string& name);
/// For people: "bench / BM_sort", or only the program.
std::string case_label(const std::string& program, const std::string& name);
/// A name that a program gave, in the form that survives as a line of a golden file.
std::string case_name(std::string_view given);

/// Each runs in processes of its own, so that no other can move its counts. runs/cases finds them.
struct Case {
  Case() = default;
  /// The whole program.
  explicit Case(Program whole);

  /// All its cases share it.
  std::shared_ptr<const Program> program;
  CaseId id;
  /// The program's, with what chooses this case.
  Strings command;
  Strings profiler_args;

  /// Why it cannot be measured, and whether CTest would skip it. It is not run with either.
  std::optional<Finding> problem;
  bool skipped = false;
  /// The program asked the processor in the run that found its regions, which a region's own runs
  /// may not show.
  bool asks_cpu = false;
  /// What came to light as it was found.
  Findings notes;
  /// Functions that `region` matches, and that ran inlined outside every region.
  Strings inlined_away;

  [[nodiscard]] std::string key() const { return case_key(program->name, id.name); }
  [[nodiscard]] std::string label() const { return case_label(program->name, id.name); }
  [[nodiscard]] bool can_run() const { return !problem && !skipped; }
  /// One test of a project's own, whether a harness or CTest runs it.
  [[nodiscard]] bool is_test() const { return id.is_test() || program->discovered; }
  /// Runs that have one of these in common take turns.
  [[nodiscard]] Strings lanes() const;
  /// What its golden files are called. All the cases of a program share a file of totals.
  [[nodiscard]] std::string golden_name() const;
  /// Makes the finding one of this program and case.
  void sign(Finding& finding) const;
};

using Cases = std::vector<Case>;

/// A suite, and what it comes to for one tree on this machine.
struct ExpandedSuite {
  Suite written;
  /// A program's cases stand together. One that is not selected is not divided.
  Cases cases;
  /// The suite's, or those that `auto` has chosen.
  std::vector<Setting> settings;
  bool settings_were_chosen = false;
  /// Discovered programs whose harness has no case.
  Strings without_cases;

  /// The names of each program's tests or regions; none for one that is whole.
  [[nodiscard]] std::map<std::string, Strings> case_names() const;
};

}  // namespace samegrind
