#pragma once

#include "engine/collect.h"
#include "model/finding.h"

namespace samegrind {

/// The `run` and `format` checks, without their levels. `run` has at most one finding: the program
/// did not end as expected or in time, a child of it crashed, or it left no usable profile.
Findings check_run(const Program& program, const Sample& run, const RunFiles& files);

/// Why the run shows that the program needs a newer processor than its model, as the end of a
/// sentence; empty if it does not.
std::string need_of_newer_cpu(const Program& program, const Sample& run, const RunFiles& files);

}  // namespace samegrind
