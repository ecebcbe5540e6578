#pragma once

#include "matrix/plan.h"
#include "measure/collect.h"
#include "measure/symbolizer.h"

namespace samegrind {

/// The checks of a single run, while its files are in memory. A run with an error in `run` or
/// `format` is no longer usable after this.
void check_single_run(const PlannedProgram& planned, const RunFiles& files, Symbolizer& symbolizer,
                      Measurement& run);

}  // namespace samegrind
