#pragma once

#include <functional>

#include "runner/analysis.h"
#include "runner/golden_gate.h"
#include "runner/outcome.h"
#include "store/journal.h"
#include "valgrind/probe.h"

namespace samegrind {

struct GraphInput {
  const Workshop& workshop;
  const GoldenGate& gate;
  /// The baseline's probe, if a golden file needs it.
  const Probe* cpu;
  Supervisor& supervisor;
  Journal& journal;
  /// What need not be done again. Its runs are moved out.
  JournalContent& earlier;
  unsigned jobs;
  /// Called after each run, from any thread but never from two at once.
  std::function<void(size_t finished, const RunSummary& run)> observe;
};

/// Profiles and judges the plan's shard, with at most `jobs` runs at a time.
MatrixOutcome run_graph(const GraphInput& input);

}  // namespace samegrind
