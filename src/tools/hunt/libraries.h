#pragma once

#include "tools/hunt/control.h"

namespace samegrind {

/// After the trials: a cost that follows the CPU only inside libc is no flake, but it does move the
/// total.
void explain_cpu_variants(TrialRunner& runner, Control& control, ProgramHunt& hunt);

}  // namespace samegrind
