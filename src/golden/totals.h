// Golden files of the level `total`. They are a baseline for `regression`, and never held to
// equality.
#pragma once

#include <vector>

#include "golden/golden.h"
#include "model/baseline.h"
#include "model/suite.h"

namespace samegrind {

/// The file of that level whose toolchain is most like this one; null if there is none.
const Golden* closest_totals(const std::vector<Golden>& goldens, const Toolchain& toolchain);

/// The file that these runs would replace; null if all are for other compilers or systems.
const Golden* totals_to_replace(const std::vector<Golden>& goldens, const Toolchain& toolchain);

/// Of one unit, or of all the measurements of a program that has no units.
Baseline baseline_in(const Golden& golden, const Suite& suite, const Program& program);

/// `runs` may be of several units. What `previous` holds for units and settings that did not run is
/// kept, and so is a count from which the repeats stray only by their noise.
Golden make_totals(const Suite& suite, const Program& program, const Measurements& runs,
                   const Toolchain& toolchain, const Golden* previous);

}  // namespace samegrind
