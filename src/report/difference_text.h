// A difference between runs, or where a total has changed, in the few lines that a finding has room
// for.
#pragma once

#include <string>
#include <vector>

#include "model/finding.h"
#include "model/total.h"
#include "tools/compare/comparison.h"

namespace samegrind {

/// "1,024 -> 1,030"
std::string describe(const Change& change);

/// All the evidence, as lines.
Strings details_of(const Finding& finding);
Strings details_of(const CellComparison& cell);

/// "+1,234" or "-5".
std::string with_sign(Amount amount);

/// "parse (parser.c:12)".
std::string describe(const StackFrame& frame);

/// "strlen: 1 -> 3,001 calls, 120 -> 358,120 instructions".
std::string describe(const GrownCall& call, const GrownLine& grown, const Growth& growth);

/// "own code +12, allocator +0, libraries +358,000"; empty if that is not known.
std::string parties_text(const Growth& growth);

/// The few that are worth showing.
std::vector<const GrownLine*> largest_lines(const Growth& growth);

Strings details_of(const Growth& growth);

/// Why a line that was not edited has grown, as far as that is known.
Strings causes_of(const GrownLine& grown);

}  // namespace samegrind
