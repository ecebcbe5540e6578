#pragma once

#include <functional>
#include <optional>

#include "model/baseline.h"
#include "model/breakdown.h"
#include "model/report.h"

namespace samegrind {

struct RegressionInput {
  const Program& program;
  /// Empty if totals are only to be shown.
  Limits limits;
  /// The usable ones, in the plan's order.
  const Measurements& runs;
  const Baseline& baseline;
  /// What a golden file would record of the present toolchain.
  const Toolchain& toolchain;
  /// The names of all the plan's settings, also those of other shards.
  Strings settings;
  /// `--update` is about to replace the baseline, so only the caps hold.
  bool replaces_baseline = false;
  /// The folder from which breakdowns name source files.
  std::string root;
  std::function<std::optional<Breakdown>(const Measurement&, const UnitCost&)> breakdown_of;
};

/// Gives a program's totals, and holds them to its limits. The findings lack their levels.
TotalsVerdict check_regression(const RegressionInput& input);

}  // namespace samegrind
