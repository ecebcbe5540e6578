#pragma once

#include "hunt/control.h"

namespace samegrind {

/// After the trials, looks for what moves costs inside libraries while own code runs alike. `open`
/// are the factors that are no causes.
void find_library_effects(Laboratory& lab, Control& control, Factors open, ProgramHunt& hunt);

}  // namespace samegrind
