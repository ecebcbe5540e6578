#pragma once

#include <string>
#include <vector>

#include "engine/job.h"
#include "engine/valgrind/profiler.h"
#include "model/sample.h"
#include "model/suite.h"
#include "runs/results/results_folder.h"
#include "suite/selection.h"

namespace samegrind {

struct PlannedCase {
  const Case* subject = nullptr;
  /// That of the case.
  const Program* program = nullptr;
  Policy policy;
  /// Whether it has a golden file.
  bool golden = false;
  /// By index among all the suite's settings, so that it is the same whichever are selected. Null
  /// for a case of other shards.
  std::shared_ptr<const std::vector<Strings>> environments;
  /// The cases of one program share it.
  size_t index_in_suite = 0;
  /// Each metric that `regression` holds any of its measurements to; empty if that check does not
  /// apply.
  Limits limits;
  /// What holds where `measurements` says nothing.
  Limits usual_limits;
  /// Those of its pins that the tracer holds.
  Sources traced_pins;
  /// Never `automatic`.
  EngineName engine = EngineName::callgrind;
  bool estimates_time = false;
  /// Whether its runs are forked, if the program allows of that.
  bool may_fork = false;

  /// Those of one measurement that are on.
  [[nodiscard]] Limits limits_of(const std::string& measurement) const;
};

struct PlannedRun {
  /// Indexes into `Plan::cases` and `Plan::settings`.
  size_t subject = 0;
  size_t setting = 0;
  unsigned repeat = 0;
  /// Only for a further run, whose repeat lies past those of the plan; see runs/sampling.h.
  Sampling further = Sampling::none;
  /// If it is to be given less time than its program has.
  std::chrono::milliseconds timeout = std::chrono::milliseconds::max();
  /// See `Job::probe`.
  const Probe* probe = nullptr;
  /// From 1, for a further run in which memory lies elsewhere; see runs/layouts.h.
  unsigned memory_layout = 0;
};

/// Cases x settings x repeats, numbered in that order. It points into the suite.
class Plan {
 public:
  /// `auto` must have chosen the suite's settings. Throws if a pattern selects nothing.
  Plan(const ExpandedSuite& suite, const Selection& selection, const Profiler& profiler = {});

  [[nodiscard]] const ExpandedSuite& expanded() const { return suite_; }
  [[nodiscard]] const Suite& suite() const { return suite_.written; }
  [[nodiscard]] const std::vector<PlannedCase>& cases() const { return cases_; }
  [[nodiscard]] const std::vector<Setting>& settings() const { return settings_; }
  [[nodiscard]] unsigned repeats() const { return suite().repeats; }
  [[nodiscard]] size_t cell_count() const { return cases_.size() * settings_.size(); }
  [[nodiscard]] size_t size() const { return cell_count() * repeats(); }
  [[nodiscard]] PlannedRun run(size_t index) const;
  /// Counted from the shard's first run.
  [[nodiscard]] size_t position_of(const PlannedRun& run) const {
    return (run.subject * settings_.size() + run.setting) * repeats() + run.repeat - first_run();
  }

  /// A shard is a stretch of cells, so that most cases have all their settings in one.
  [[nodiscard]] std::pair<size_t, size_t> cells_in(const Shard& shard) const;
  /// Of the shard that was selected.
  [[nodiscard]] size_t first_run() const { return first_cell_ * repeats(); }
  [[nodiscard]] size_t runs_of_shard() const { return (end_cell_ - first_cell_) * repeats(); }
  [[nodiscard]] std::vector<Setting> settings_of_shard() const;
  /// What the shard has of a case.
  [[nodiscard]] size_t cells_of(size_t subject) const;
  [[nodiscard]] size_t runs_of(size_t subject) const { return cells_of(subject) * repeats(); }
  /// Which of those a run lies in.
  [[nodiscard]] size_t cell_of(const PlannedRun& run) const;
  [[nodiscard]] size_t first_run_of(size_t subject) const;
  /// Whether it has some of the case's cells, but not all.
  [[nodiscard]] bool spans_shards(size_t subject) const {
    return cells_of(subject) % settings_.size() != 0;
  }

  /// Relative to the results folder.
  [[nodiscard]] std::string folder_of(const PlannedRun& run) const;
  /// The layout of the profiler's heap: another for each run, and the same when it is run alone.
  [[nodiscard]] size_t layout_of(const PlannedRun& run) const;

  [[nodiscard]] Strings environment_of(const PlannedRun& run) const;
  /// "bench / BM_sort, no-avx2, repeat 1".
  [[nodiscard]] std::string label_of(const PlannedRun& run) const;
  /// It also makes the run's folder.
  [[nodiscard]] Job describe(const PlannedRun& run, const Profiler& profiler,
                             const ResultsFolder& results) const;

  /// What stands for the run of a case that cannot run, or for one that is left out.
  [[nodiscard]] Sample stand_in(const PlannedRun& run, const ResultsFolder& results) const;

 private:
  const ExpandedSuite& suite_;
  std::vector<PlannedCase> cases_;
  std::vector<Setting> settings_;
  std::vector<size_t> setting_indexes_;
  size_t programs_in_suite_ = 0;
  size_t first_cell_ = 0;
  size_t end_cell_ = 0;
};

/// Whether the profiler is what the user asks about, or has chosen, or only Callgrind can do the
/// job.
bool needs_callgrind(const Suite& suite, const PlannedCase& planned);

/// Throws a machine error if a program names a pin that only the tracer has, and there is none.
void require_tracer_for_pins(const Plan& plan, const Profiler& profiler);

/// Throws for a pattern that selects nothing, and for a selected program that cannot run.
std::vector<PlannedCase> select_cases(const ExpandedSuite& suite, const Selection& selection);

}  // namespace samegrind
