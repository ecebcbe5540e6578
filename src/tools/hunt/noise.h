// What differs although everything is pinned cannot be proved, but there is evidence.
#pragma once

#include <map>
#include <optional>

#include "tools/hunt/trials.h"

namespace samegrind {

/// For each source, a system call that gets at it past the pins.
using NoiseSuspects = std::map<Source, std::string>;

/// Spends one run on tracing them.
NoiseSuspects suspects_from_system_calls(TrialRunner& runner);

/// An unproved cause for two runs that should have been equal. `suspects` are found if need be.
Cause explain_noise(TrialRunner& runner, const Trial& a, const Trial& b,
                    std::optional<NoiseSuspects> suspects);

}  // namespace samegrind
