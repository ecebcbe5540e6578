// When two runs, or two plans, are the same.
#pragma once

#include <map>
#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "engine/executor.h"
#include "model/sample.h"
#include "runs/input_files.h"
#include "runs/plan.h"

namespace samegrind {

/// Among `RunInputs::opened`, it stands for any file.
constexpr const char* unwatched_input = "unwatched";

/// Tells whether a stored sample is what its job would give now, on this machine. Any thread may
/// call it.
class RunIdentity {
 public:
  /// Reads the files that the programs name, so it must come before any run. They lie in `root`.
  RunIdentity(const Plan& plan, std::string root, const Profiler& profiler, Executor& executor);

  /// Stands for the command, its environment, its pins, the processor and samegrind itself. It is
  /// the same in any root whose path is as long.
  [[nodiscard]] Digest key_of_job(const PlannedRun& run) const;
  /// Stands for the job in this root, and for the checks that its sample has passed through.
  [[nodiscard]] Digest key_of_checked(const PlannedRun& run) const;

  /// It is a part of the job, since it moves the stack.
  [[nodiscard]] ForkPoint fork_point_of(size_t subject) const { return cases_[subject].fork_point; }

  /// Throws if the profiler or any of the objects has changed since the matrix began.
  /// What the run found among the runs in the folder `results` is no input.
  RunInputs inputs_of(size_t subject, const RunFiles& files, const std::string& results);
  /// The same in a form that holds for another build of the commit, in another root.
  RunInputs portable(const RunInputs& inputs);
  /// With the paths of this root again.
  [[nodiscard]] RunInputs located(const RunInputs& portable) const;
  /// The first file that is no longer as the run found it; empty if all are.
  std::string changed_file(const RunInputs& inputs, bool was_portable);

 private:
  /// The links beside a library that lead to it. A profile names only the file behind them.
  Strings links_to(const std::string& library);
  /// `loaded_digest` of a file in the root.
  std::optional<Digest> loaded_bytes(const std::string& path);
  void add_rootless(Hasher& hasher, const Strings& texts) const;

  /// Empty for a case of other shards.
  struct CaseKeys {
    Digest job;
    Digest checks;
    ForkPoint fork_point = ForkPoint::none;
    FileDigests named;
  };

  const Plan& plan_;
  std::string root_;
  const Profiler& profiler_;
  InputFiles files_;
  std::vector<CaseKeys> cases_;
  std::mutex mutex_;
  std::map<std::string, Strings> links_;
  std::map<std::string, std::optional<Digest>> loaded_;
};

/// Whether it is the profiler's own executable, among `RunInputs::others`.
bool is_profiler_tool(const std::string& path);

/// Stands for these runs and what they came to.
Digest key_of_runs(const PlannedCase& planned, const Samples& runs);

/// What all shards of a plan agree in, by name. Golden files are left to the caller.
std::map<std::string, std::string> identity_of(const Plan& plan, const Selection& selection);

}  // namespace samegrind
