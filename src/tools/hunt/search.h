#pragma once

#include <optional>

#include "tools/hunt/trials.h"

namespace samegrind {

/// What `--vary` narrows a hunt to.
struct Focus {
  Sources sources = Sources::before(Source::unknown);
  /// With one, only this trial is made.
  std::optional<unsigned> variant;
};

/// Finds and proves the causes that lie in the program. `as_is` are runs without pins.
void search_causes(TrialRunner& runner, const Trials& as_is, const Focus& focus, ProgramHunt& hunt);

}  // namespace samegrind
