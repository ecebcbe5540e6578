// Keeps noise from deciding a verdict on totals.
//
// `determinism` judges the repeats as the suite has them. Their totals only serve if nothing but
// the program can have moved them. Otherwise further runs are made under `pins_for_totals`. Where
// those differ too, or the pins cannot be had, runs are added until it is clear on which side of
// each limit the median lies. Both sides of a comparison are measured in the same way.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "runs/measurer.h"

namespace samegrind {

/// One case under one setting.
struct SampledCell {
  PlannedRun first;
  /// The usable ones, of which there must be one.
  Samples repeats;
  /// How the other side was measured, and what it came to if that is to be compared.
  Sampling other_side = Sampling::repeats;
  std::optional<CellTotals> baseline;
  /// `settle_totals` gives these.
  CellTotals totals;

  void hold_against(const CellTotals* other);
  [[nodiscard]] bool needs_further_runs() const;
};

/// Whether anything may come to be judged by this case's totals.
bool is_sampled(const Plan& plan, const PlannedCase& planned);

/// Makes the further runs that the cells need. Returns false after an interrupt.
bool settle_totals(Measurer& measurer, const std::vector<SampledCell*>& cells);

}  // namespace samegrind
