#pragma once

#include "hunt/control.h"

namespace samegrind {

/// After the trials, looks for what moves costs inside libraries while own code runs alike. `open`
/// are the sources that are no causes.
void find_library_effects(TrialRunner& runner, Control& control, Sources open, ProgramHunt& hunt);

}  // namespace samegrind
