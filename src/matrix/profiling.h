// Makes the runs of a plan's shard, checks each, and hands it on to be judged.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "matrix/cost_recorder.h"
#include "matrix/identity.h"
#include "matrix/optional_runs.h"
#include "matrix/progress.h"
#include "measure/settings.h"

namespace samegrind {

struct Profiling {
  const Plan& plan;
  const Profiler& profiler;
  SettingVerifier& verifier;
  Executor& executor;
  const ResultsFolder& results;
  RunIdentity& identity;
  Journal& journal;
  OptionalRuns& optional;
  CostRecorder& costs;
  MatrixProgress& progress;
  /// Called after each further run for the totals, from any thread.
  std::function<void(const Measurement&)> on_sample;
};

/// `kept` are those of an earlier attempt that still hold, by their folders. Returns what the probe
/// says of the optional settings that were needed, or nothing after an interrupt.
std::optional<std::vector<SettingSummary>> make_runs(const Profiling& profiling,
                                                     std::map<std::string, Measurement> kept);

}  // namespace samegrind
