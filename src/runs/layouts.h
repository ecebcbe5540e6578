// Keeps data that has merely moved from failing a change.
//
// What `strcmp`, `realloc` or a cache costs follows addresses, and an edit anywhere can move those.
// So a growth that lies only in libraries or in misses is measured again, on both sides, in a few
// fixed layouts of the heap, the stack and constant texts. It fails only if it holds in each.
#pragma once

#include <vector>

#include "runs/measurer.h"

namespace samegrind {

/// One cell on the two sides of a comparison.
struct ComparedCell {
  /// Where it can be measured again.
  struct Place {
    Measurer* measurer;
    PlannedRun first;
  };

  Place base;
  const CellTotals* before;
  Place head;
  CellTotals* after;
};

/// Whether any growth that breaks a limit is of that kind.
bool may_have_moved(const PlannedCase& planned, const CellTotals& before, const CellTotals& after);

/// Fills in `MeasuredCost::moved`. Returns false after an interrupt.
bool try_other_layouts(std::vector<ComparedCell> cells);

}  // namespace samegrind
