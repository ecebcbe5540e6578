#pragma once

#include <optional>

#include "hunt/laboratory.h"

namespace samegrind {

/// What `--vary` narrows a hunt to.
struct Focus {
  Factors factors = Factors::before(Factor::unknown);
  /// With one, only this trial is made.
  std::optional<unsigned> variant;
};

/// Finds and proves the causes that lie in the program. `as_is` are runs without pins.
void search_causes(Laboratory& lab, const Outcomes& as_is, const Focus& focus, ProgramHunt& hunt);

}  // namespace samegrind
