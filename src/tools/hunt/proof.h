// When a source counts as proved.
//
// Suppose that the program only differs by noise. Then it is a matter of chance which of the runs
// differ, whatever was varied for them. That it should be just the k runs in which the source was
// varied, and none of the m others, has a chance of one in C(k + m, k). A proof switches the source
// back and forth until that is out of the question.
#pragma once

#include <optional>

#include "tools/hunt/control.h"

namespace samegrind {

struct Proof {
  /// How often the change showed, in as many tries.
  size_t times = 0;
};

/// For a trial that differs from its baseline. `suspects` is the number of sources that it was
/// picked from. Nothing if what differs turns out to be noise, which `control` then knows.
std::optional<Proof> prove_by_switching(TrialRunner& runner, Control& control, const Trial& run,
                                        size_t suspects);

}  // namespace samegrind
