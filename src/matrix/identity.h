// When two runs, or two plans, are the same.
#pragma once

#include <map>
#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "golden/gate.h"
#include "matrix/input_files.h"
#include "matrix/plan.h"
#include "measure/executor.h"
#include "model/measurement.h"

namespace samegrind {

/// Tells whether a stored run would be done the same way now, on this machine, wherever it was
/// made.
class RunIdentity {
 public:
  /// Reads the files that the programs name, so it must come before any run.
  RunIdentity(const Plan& plan, const Profiler& profiler, Executor& executor);

  /// Stands for the command, its environment, the checks, the processor and samegrind itself.
  [[nodiscard]] Digest key_of(const PlannedRun& run) const;

  /// Throws if the profiler or any of the objects has changed since the matrix began.
  /// What the run found among the runs in the folder `results` is no input.
  RunInputs inputs_of(size_t program, const RunFiles& files, const std::string& results);

  bool are_unchanged(const RunInputs& inputs);

 private:
  /// The links beside a library that lead to it. A profile names only the file behind them.
  Strings links_to(const std::string& library);

  const Plan& plan_;
  const Profiler& profiler_;
  InputFiles files_;
  /// By planned program; empty for those of other shards.
  std::vector<Digest> keys_;
  std::vector<FileDigests> named_;

  std::mutex mutex_;
  std::map<std::string, Strings> links_;
};

/// Whether it is the profiler's own executable, among `RunInputs::others`.
bool is_profiler_tool(const std::string& path);

/// Stands for these runs and what they came to.
Digest key_of_runs(const Measurements& runs);

/// What all shards of a plan agree in, by name.
std::map<std::string, std::string> identity_of(const Plan& plan, const Selection& selection,
                                               const GoldenGates& gates);

/// Stands for this build of samegrind.
std::string own_build();
/// Stands for as much of this machine's processor as shows in such a run.
std::string processor_identity(const Program& program, const Setting& setting);

}  // namespace samegrind
