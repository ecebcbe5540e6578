// A change can give a test more to do without editing it: it defines a macro that the test asks for
// with `#if`. The two sides then do different jobs, though they have the same workload.
#pragma once

#include <functional>
#include <set>
#include <string>

#include "model/breakdown.h"

namespace samegrind {

/// Conditional blocks of an unedited function that has gained machine code, which ran in the later
/// build and not in the earlier.
struct SwitchedOn {
  /// The directive that begins each.
  std::set<SourceLine> blocks;
  /// Of their lines, with all that those call.
  Amount cost = 0;
};

/// It errs towards too little, since the cost is to be excused. So it takes only the function that
/// has most, which may call the others; and nothing if a block has stopped running, since the new
/// ones may then do its work. `text_of` gives a file of the workload as it was built, by its path
/// in a breakdown, and nothing for another file.
SwitchedOn switched_on(const Breakdown& before, const Breakdown& after, const std::string& metric,
                       const std::function<std::string(const std::string&)>& text_of);

}  // namespace samegrind
