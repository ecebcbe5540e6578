// What differs although everything is pinned cannot be proved, but there is evidence.
#pragma once

#include <map>
#include <optional>

#include "hunt/laboratory.h"

namespace samegrind {

/// For each factor, a system call that gets at it past the pins.
using NoiseSuspects = std::map<Factor, std::string>;

/// Spends one run on tracing them.
NoiseSuspects suspects_from_system_calls(Laboratory& lab);

/// An unproved cause for two runs that should have been equal. `suspects` are found if need be.
Cause explain_noise(Laboratory& lab, const Outcome& a, const Outcome& b,
                    std::optional<NoiseSuspects> suspects);

}  // namespace samegrind
