// A difference between runs, in the few lines that a finding has room for.
#pragma once

#include <string>

#include "model/finding.h"
#include "tools/compare/comparison.h"

namespace samegrind {

/// "1,024 -> 1,030"
std::string describe(const Change& change);

/// All the evidence, as lines.
Strings details_of(const Finding& finding);
Strings details_of(const CellComparison& cell);

}  // namespace samegrind
