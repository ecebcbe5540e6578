// The one place where a finding gets its level.
#pragma once

#include "model/finding.h"
#include "model/results.h"

namespace samegrind {

/// From the level of its check, its own strength and its waiver.
void decide_level(Finding& finding, Level of_check, bool strict);

/// Decides each finding's level, and drops those whose check is off.
Findings with_levels(Findings findings, const Policy& policy);

/// Applies `--check` and `--strict` to results that exist. Throws an input error for raising a
/// check that was off, which would pass unseen.
void change_levels(const Levels& asked, bool strict, Results& results);

}  // namespace samegrind
