#pragma once

#include "tools/hunt/trials.h"

namespace samegrind {

/// Where `after` takes another path than `before`, leaving aside what is `noise`. It may spend two
/// runs on finding out which of several functions does so first.
Culprit find_culprit(TrialRunner& runner, const Trial& before, const Trial& after, Source source,
                     const Aspects& noise);

/// Whether they print or end differently.
bool differs_in_result(const Trial& before, const Trial& after, const Aspects& noise);

/// What differs besides the functions: the ending, and the first line that is printed otherwise.
Strings other_differences(const Trial& before, const Trial& after, const Aspects& noise);

}  // namespace samegrind
