// Where and how two runs differ whose digests do. These read the runs' files again.
#pragma once

#include "model/sameness.h"

namespace samegrind {

/// With source lines in the place of addresses; `locate`, if it is given, has the last word on
/// those of own code.
Difference difference_between(const Sample& a, const Sample& b, Scope scope, const Locator& locate);

/// The first line in which the two printed differently, as lines of a diff.
Strings printed_difference(const Sample& a, const Sample& b, Stream stream);

}  // namespace samegrind
