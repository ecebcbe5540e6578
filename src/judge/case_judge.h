// The one way to judge a case, for `run` and for `merge`. It needs the measurements and their
// files, but neither the program nor its machine.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "engine/collect.h"
#include "engine/symbolizer.h"
#include "judge/golden/golden_judge.h"
#include "judge/shard_runs.h"
#include "runs/plan.h"

namespace samegrind {

/// Of the repeats of one case under one setting. The findings have their levels.
Findings judge_cell(const PlannedCase& planned, std::span<const Sample> repeats,
                    const Locator& locate);

struct CaseRuns {
  size_t subject = 0;
  /// All that the plan's shard has of it, usable or not.
  std::span<const Sample> all;
  std::vector<ShardRuns> shards;
  /// Its settings were compared before, and the files that would explain a difference may be gone.
  const CaseVerdict* known_comparison = nullptr;
};

/// Completes a verdict that has its cells.
void judge_case(const Plan& plan, const GoldenJudges& goldens, const CaseRuns& runs,
                CaseVerdict& verdict);

/// All that was found in a case, as the waivers leave it, for the decision whether a golden file
/// may be recorded.
Findings waived_findings_of(const Plan& plan, size_t subject, const std::string& profiler,
                            std::span<const Sample> runs, const CaseVerdict& verdict);

/// All that was found in a case, in the order of the plan.
Findings findings_of(std::span<const Sample> runs, const CaseVerdict& verdict);

/// Removes the files of a judged case that `keep` does not want.
void drop_unwanted_files(Keep keep, std::span<Sample> runs, const CaseVerdict& verdict,
                         const ResultsFolder& results);

/// Whether two settings' runs agree, as `cpu-invariance` compares them.
bool ran_alike(const Program& program, const Sample& a, const Sample& b);

/// The checks of a single run, while its files are in memory. A run with an error in `run` or
/// `format` is no longer usable after this.
void check_single_run(const PlannedCase& planned, const RunFiles& files, Symbolizer& symbolizer,
                      Sample& run);

}  // namespace samegrind
