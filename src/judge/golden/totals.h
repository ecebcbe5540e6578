// Golden files of the level `total`. They are a baseline for `regression`, and never held to
// equality.
#pragma once

#include <vector>

#include "judge/golden/file.h"
#include "model/baseline.h"
#include "model/suite.h"

namespace samegrind {

/// The file of that level whose toolchain is most like this one; null if there is none.
const Golden* closest_totals(const std::vector<Golden>& goldens, const Toolchain& toolchain);

/// The file that these runs would replace; null if all are for other compilers or systems.
const Golden* totals_to_replace(const std::vector<Golden>& goldens, const Toolchain& toolchain);

/// Of one test or region, or of all the named dumps of a whole program.
Baseline baseline_in(const Golden& golden, const ExpandedSuite& suite, const Case& subject);

/// `runs` may be of several cases. What `previous` holds for cases and settings that did not run is
/// kept, and so is a count from which the repeats stray only by their noise.
Golden make_totals(const ExpandedSuite& suite, const Program& program, const Samples& runs,
                   const Toolchain& toolchain, const Golden* previous);

}  // namespace samegrind
