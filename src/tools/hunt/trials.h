#pragma once

#include <chrono>
#include <deque>
#include <exception>
#include <functional>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "engine/executor.h"
#include "model/progress.h"
#include "runs/results/results_folder.h"
#include "tools/hunt/hunted_program.h"
#include "tools/hunt/result.h"
#include "tools/hunt/trial.h"

namespace samegrind {

struct Budget {
  std::optional<size_t> runs;
  std::optional<std::chrono::steady_clock::time_point> deadline;

  [[nodiscard]] bool is_set() const { return runs || deadline; }
};

/// Thrown in the place of runs that the budget, or an interrupt, does not allow.
struct BudgetSpent : std::exception {};

/// What the hunts of all programs share.
struct HuntContext {
  const Profiler& profiler;
  Executor& executor;
  const ResultsFolder& results;
  LibraryDebug library_debug;
  bool whole_process = false;
  ShowProgress progress;
};

/// Hands the trials of one program to the executor, within a budget, and remembers them.
class TrialRunner {
 public:
  TrialRunner(const HuntContext& shared, HuntedProgram program, Budget allowed);

  /// In parallel. `activity` is for the progress line.
  Trials run(const std::vector<Conditions>& wanted, std::string_view activity);
  const Trial& run_one(const Conditions& conditions, std::string_view activity) {
    return *run({conditions}, activity).front();
  }
  /// How many trials to hand over at once: all the cores' worth, or what the budget has left.
  [[nodiscard]] size_t batch_size() const;
  [[nodiscard]] Job describe(const Conditions& conditions) const;

  /// Whether the budget surely has so many runs left.
  [[nodiscard]] bool can_afford(size_t runs) const;

  /// The program's own functions, and those that the hunt judges. Both refer to `own`.
  [[nodiscard]] FunctionFilter own_functions(const OwnCode& own) const;
  [[nodiscard]] FunctionFilter judged_functions(const OwnCode& own) const;
  /// A shell command that profiles as this trial did, but writes into the results folder itself.
  [[nodiscard]] std::string command_line_of(const Trial& trial) const;

  [[nodiscard]] const std::deque<Trial>& trials() const { return trials_; }
  [[nodiscard]] std::vector<OutcomeCount> counts() const;
  /// Its result says nothing of the program.
  void set_aside(const Trial& run);
  /// Of all trials so far but the plain ones.
  void set_pinned_aside();
  /// Removes the files of all trials but those with these profiles and the first of each result.
  void tidy(const std::set<std::string>& needed) const;

  const HuntContext& context;
  HuntedProgram hunted;
  const Budget budget;
  /// For programs whose runs disturb each other.
  bool one_at_a_time = false;

 private:
  void inspect(const RunFiles& files, Trial& trial) const;

  std::deque<Trial> trials_;
  /// Paths are padded to this at least, so that a run's number does not change its layout.
  size_t shortest_path_;
};

}  // namespace samegrind
