#pragma once

#include <functional>
#include <string>
#include <vector>

#include "runner/golden_gate.h"

namespace samegrind {

/// All that the graph found, in the plan's order whatever the order of the work was. What an
/// interrupt kept from finishing stays empty.
struct GraphOutcome {
  std::vector<RunResult> runs;
  std::vector<Findings> cells;
  std::vector<ProgramResult> programs;
  size_t finished_runs = 0;
};

/// Called after each run, from any thread but never from two at once.
using RunObserver = std::function<void(size_t finished, const RunSummary& run)>;

/// Profiles and judges the whole plan, with at most `jobs` runs at a time.
GraphOutcome run_graph(const Workshop& workshop, const GoldenGate& gate, Supervisor& supervisor,
                       unsigned jobs, const RunObserver& observe);

}  // namespace samegrind
