#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/suite.h"
#include "process/command.h"
#include "store/results_folder.h"
#include "valgrind/profiler.h"

namespace samegrind {

/// One of `count` parts of a plan, from 1.
struct Shard {
  unsigned index = 1;
  unsigned count = 1;
};

/// What the command line adds to a suite.
struct Selection {
  /// Patterns; without any, all.
  Strings programs;
  Strings settings;
  Levels checks;
  bool strict = false;
  bool update = false;
  std::optional<Shard> shard;
};

struct PlannedProgram {
  const Program* program = nullptr;
  Policy policy;
  /// Whether it has a golden check.
  bool golden = false;
  /// By index among all the suite's settings, so that it is the same whichever are selected.
  std::vector<Strings> environments;
  size_t index_in_suite = 0;
};

struct PlannedRun {
  /// Indexes into `Plan::programs` and `Plan::settings`.
  size_t program = 0;
  size_t setting = 0;
  unsigned repeat = 0;
};

/// Programs x settings x repeats, numbered in that order. It points into the suite.
class Plan {
 public:
  /// The suite's settings must no longer be `auto`. Throws if a pattern selects nothing.
  Plan(const Suite& suite, const Selection& selection);

  [[nodiscard]] const Suite& suite() const { return suite_; }
  [[nodiscard]] const std::vector<PlannedProgram>& programs() const { return programs_; }
  [[nodiscard]] const std::vector<Setting>& settings() const { return settings_; }
  [[nodiscard]] unsigned repeats() const { return suite_.repeats; }
  [[nodiscard]] size_t cell_count() const { return programs_.size() * settings_.size(); }
  [[nodiscard]] size_t size() const { return cell_count() * repeats(); }
  [[nodiscard]] PlannedRun run(size_t index) const;

  /// A shard is a stretch of cells, so that most programs have all their settings in one.
  [[nodiscard]] size_t first_cell() const { return first_cell_; }
  [[nodiscard]] size_t end_cell() const { return end_cell_; }
  [[nodiscard]] size_t runs_of_shard() const { return (end_cell_ - first_cell_) * repeats(); }
  /// How many of a program's cells the shard has.
  [[nodiscard]] size_t cells_of(size_t program) const;

  /// Relative to the results folder.
  [[nodiscard]] std::string folder_of(const PlannedRun& run) const;
  /// The layout of the profiler's heap: another for each run, and the same when it is run alone.
  [[nodiscard]] size_t layout_of(const PlannedRun& run) const;

  [[nodiscard]] Command command_of(const PlannedRun& run, const Profiler& profiler,
                                   const ResultsFolder& results) const;

 private:
  const Suite& suite_;
  std::vector<PlannedProgram> programs_;
  std::vector<Setting> settings_;
  std::vector<size_t> setting_indexes_;
  size_t first_cell_ = 0;
  size_t end_cell_ = 0;
};

/// The suite's, and then the program's.
Strings profiler_args(const Suite& suite, const Program& program);

/// Throws for a pattern that selects nothing, and for a selected program that cannot run.
std::vector<PlannedProgram> select_programs(const Suite& suite, const Selection& selection);

}  // namespace samegrind
