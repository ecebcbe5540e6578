#pragma once

#include <string>

#include "tools/hunt/trials.h"

namespace samegrind {

/// Looks for layouts of the profiler's heap that split a function: the one that `pattern` matches,
/// or with an empty pattern any. `as_is` are runs without pins.
void search_layouts(TrialRunner& runner, const Trials& as_is, const std::string& pattern,
                    ProgramHunt& hunt);

}  // namespace samegrind
