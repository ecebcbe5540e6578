// The one way to judge a program, for `run` and for `merge`. It needs the measurements and their
// files, but neither the program nor its machine.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "golden/gate.h"
#include "matrix/plan.h"
#include "matrix/portions.h"

namespace samegrind {

/// Of the repeats of one program under one setting. The findings have their levels.
Findings judge_cell(const PlannedProgram& planned, std::span<const Measurement> repeats,
                    const Locator& locate);

struct ProgramRuns {
  size_t program = 0;
  /// All that the plan's shard has of it, usable or not.
  std::span<const Measurement> all;
  std::vector<Portion> portions;
  /// Its settings were compared before, and the files that would explain a difference may be gone.
  const ProgramVerdict* known_comparison = nullptr;
};

/// Completes a verdict that has its cells.
void judge_program(const Plan& plan, const GoldenGates& gates, const ProgramRuns& runs,
                   ProgramVerdict& verdict);

/// All that was found in a program, as the waivers leave it, for the decision whether a golden file
/// may be recorded.
Findings waived_findings_of(const Plan& plan, size_t program, const std::string& profiler,
                            std::span<const Measurement> runs, const ProgramVerdict& verdict);

/// All that was found in a program, in the order of the plan.
Findings findings_of(std::span<const Measurement> runs, const ProgramVerdict& verdict);

/// Whether two settings' runs agree, as `cpu-invariance` compares them.
bool ran_alike(const Program& program, const Measurement& a, const Measurement& b);

}  // namespace samegrind
