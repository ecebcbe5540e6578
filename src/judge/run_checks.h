#pragma once

#include "engine/collect.h"
#include "engine/symbolizer.h"
#include "runs/plan.h"

namespace samegrind {

/// The checks of a single run, while its files are in memory. A run with an error in `run` or
/// `format` is no longer usable after this.
void check_single_run(const PlannedCase& planned, const RunFiles& files, Symbolizer& symbolizer,
                      Sample& run);

}  // namespace samegrind
