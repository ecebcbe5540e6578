// From what the runs came to, whether here or in shards, to the results that are stored and shown.
#pragma once

#include <span>
#include <vector>

#include "model/results.h"
#include "runner/plan.h"
#include "store/journal.h"

namespace samegrind {

/// In the plan's order, whatever the order of the work was. What an interrupt kept from finishing
/// stays empty.
struct MatrixOutcome {
  explicit MatrixOutcome(const Plan& plan);

  /// The program's runs in this shard.
  std::span<RunResult> runs_of(const Plan& plan, size_t program);

  /// From the shard's first on.
  std::vector<RunResult> runs;
  std::vector<ProgramResult> programs;
  size_t finished_runs = 0;
};

/// Applies the waivers, and stores the results. `adjust` may change the findings' levels first.
Results conclude(const Plan& plan, const PlanRecord& record, MatrixOutcome outcome,
                 SettingsRecord settings, const Provenance& provenance, const ResultsFolder& folder,
                 const std::function<void(Results&)>& adjust = {});

}  // namespace samegrind
