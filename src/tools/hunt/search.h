// The two searches of a hunt: in the program, and in the profiler.
#pragma once

#include <optional>
#include <string>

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

/// Looks for layouts of the profiler's heap that split a function: the one that `pattern` matches,
/// or with an empty pattern any. `as_is` are runs without pins.
void search_layouts(TrialRunner& runner, const Trials& as_is, const std::string& pattern,
                    ProgramHunt& hunt);

}  // namespace samegrind
