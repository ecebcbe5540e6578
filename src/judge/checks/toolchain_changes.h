// What a finding about growth says of the toolchain, where that differs from the baseline's.
#pragma once

#include "model/toolchain.h"

namespace samegrind {

/// A phrase for each fact that both sides have and that no edit of the program accounts for, such
/// as "the compiler's flags, now with -O1".
Strings toolchain_changes(const Toolchain& before, const Toolchain& after);

}  // namespace samegrind
