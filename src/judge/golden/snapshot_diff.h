#pragma once

#include "model/finding.h"
#include "model/suite.h"

namespace samegrind {

/// How much of two snapshots is compared.
struct SnapshotRules {
  GoldenLevel level = GoldenLevel::shape;
  Tolerance tolerance;
  /// Which functions run, and whom they call, may follow the thread schedule.
  bool follows_schedule = false;
};

/// One `golden` finding for each own function that differs, with a diff of its lines, and one for
/// all the library functions together.
Findings compare_snapshots(const Snapshot& recorded, const Snapshot& now,
                           const SnapshotRules& rules);

}  // namespace samegrind
