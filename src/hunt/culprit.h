#pragma once

#include "hunt/laboratory.h"

namespace samegrind {

/// Where `after` parts from `before`, leaving aside what is `noise`. It may spend two runs on
/// finding out which of several functions does so first.
Culprit find_culprit(Laboratory& lab, const Outcome& before, const Outcome& after, Factor factor,
                     const Aspects& noise);

/// What differs besides the functions: the ending, and the first line that is printed otherwise.
Strings other_differences(const Laboratory& lab, const Outcome& before, const Outcome& after,
                          const Aspects& noise);

}  // namespace samegrind
