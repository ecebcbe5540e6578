#pragma once

#include <optional>

#include "tools/hunt/trials.h"

namespace samegrind {

/// An unproved cause, with where `after` takes another path than `before` and what else differs,
/// leaving aside what is `noise`. It may spend two runs on finding out which of several functions
/// does so first.
Cause cause_between(TrialRunner& runner, const Trial& before, const Trial& after, Source source,
                    const Aspects& noise);

/// Whether they print or end differently.
bool differs_in_result(const Trial& before, const Trial& after, const Aspects& noise);

/// A race can change a result while every function takes its usual path, so no profile shows its
/// line. Helgrind, another tool of the same Valgrind, does. This runs the program once more, as
/// `trial` did. Nothing if Helgrind sees no race in the program's own source, or is not there.
std::optional<StackFrame> find_race(const TrialRunner& runner, const Trial& trial);

}  // namespace samegrind
