// A race can change a result while every function takes its usual path, so no profile shows its
// line. Helgrind, another tool of the same Valgrind, does.
#pragma once

#include <optional>

#include "tools/hunt/trials.h"

namespace samegrind {

/// Runs the program once more, as `trial` did. Nothing if Helgrind sees no race in the program's
/// own source, or is not there.
std::optional<StackFrame> find_race(const TrialRunner& runner, const Trial& trial);

}  // namespace samegrind
