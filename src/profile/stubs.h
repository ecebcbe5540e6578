#pragma once

#include "profile/profile.h"

namespace samegrind {

/// Makes each call to a linker's stub a call to the function that the stub leads to.
///
/// Callgrind does that itself for `.plt`, but not for `.plt.sec` and `.plt.got`, whose stubs it
/// shows as nameless functions in no object. With `-fcf-protection`, Ubuntu's default, every call
/// between objects goes through those. A stub keeps its own few instructions, so all sums stay as
/// they are.
void bypass_stubs(Profile& profile);

}  // namespace samegrind
