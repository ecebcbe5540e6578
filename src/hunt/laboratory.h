#pragma once

#include <chrono>
#include <deque>
#include <functional>
#include <optional>
#include <vector>

#include "hunt/outcome.h"
#include "hunt/subject.h"
#include "model/hunt.h"
#include "runner/symbolizer.h"
#include "store/results_folder.h"

namespace samegrind {

struct Budget {
  std::optional<size_t> runs;
  std::optional<std::chrono::steady_clock::time_point> deadline;

  [[nodiscard]] bool is_set() const { return runs || deadline; }
};

/// Thrown in the place of runs that the budget, or an interrupt, does not allow.
struct BudgetSpent : std::exception {};

/// What every program's hunt shares.
struct Equipment {
  const Profiler& profiler;
  Supervisor& supervisor;
  Symbolizer& symbolizer;
  const ResultsFolder& results;
  unsigned jobs = 1;
  bool whole_process = false;
  std::function<void(std::string_view)> progress;
};

using Outcomes = std::vector<const Outcome*>;

/// Runs trials of one program, and remembers what came of each.
class Laboratory {
 public:
  Laboratory(const Equipment& given, Subject hunted, Budget allowed);

  /// In parallel. `activity` is for the progress line.
  Outcomes run(const std::vector<Trial>& trials, std::string_view activity);
  const Outcome& run_one(const Trial& trial, std::string_view activity) {
    return *run({trial}, activity).front();
  }
  /// How many trials to hand over at once: all the cores' worth, or what the budget has left.
  [[nodiscard]] size_t batch_size() const;

  [[nodiscard]] std::vector<Profile> profiles_of(const Outcome& outcome) const;
  /// The beginning of one of the run's files.
  [[nodiscard]] std::string file_of(const Outcome& outcome, const char* name) const;
  [[nodiscard]] Judged judged(const Outcome& outcome) const;
  /// A shell command that profiles as this run did, but writes into the results folder itself.
  [[nodiscard]] std::string command_line_of(const Outcome& outcome) const;

  [[nodiscard]] const std::deque<Outcome>& outcomes() const { return outcomes_; }
  [[nodiscard]] std::vector<OutcomeCount> counts() const;
  /// Of all runs so far but the plain ones.
  void set_pinned_aside();
  /// Removes the files of all runs but those with these profiles and the first of each result.
  void tidy(const std::set<std::string>& needed) const;

  const Equipment& equipment;
  Subject subject;
  const Budget budget;
  /// For programs whose runs disturb each other.
  bool one_at_a_time = false;

 private:
  [[nodiscard]] Command command_of(const Outcome& outcome) const;
  std::vector<Ending> execute(std::vector<Command> commands) const;
  void observe(Outcome& outcome) const;

  std::deque<Outcome> outcomes_;
  /// Paths are padded to this at least, so that a run's number does not change its layout.
  size_t shortest_path_;
};

}  // namespace samegrind
