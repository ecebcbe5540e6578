#pragma once

#include "base/text.h"

namespace samegrind {

/// Callgrind keeps the function patterns of all its options in one tree, and loses a pattern that
/// begins like an earlier one. This gives each of these options ("--dump-before=PATTERN") another
/// beginning, by turning as few of its first characters into wildcards as will do. A pattern then
/// matches a little more.
Strings with_distinct_patterns(const Strings& options);

}  // namespace samegrind
