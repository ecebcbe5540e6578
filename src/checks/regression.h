#pragma once

#include <functional>
#include <optional>

#include "model/baseline.h"
#include "model/breakdown.h"
#include "model/report.h"

namespace samegrind {

struct RegressionInput {
  const Program& program;
  /// Of any of its measurements; empty if totals are only to be shown.
  Limits limits;
  std::function<Limits(const std::string& measurement)> limits_of;
  /// The usable ones, in the plan's order.
  const Measurements& runs;
  const Baseline& baseline;
  /// What a golden file would record of the present toolchain.
  const Toolchain& toolchain;
  /// The names of all the plan's settings, also those of other shards.
  Strings settings;
  /// `auto` chose those, and so may have left some out of the baseline.
  bool settings_were_chosen = false;
  /// `--update` is about to replace the baseline, so only the caps hold.
  bool replaces_baseline = false;
  /// The folder from which breakdowns name source files.
  std::string root;
  std::function<std::optional<Breakdown>(const Measurement&, const UnitCost&)> breakdown_of;
};

/// Gives a program's totals, and holds them to its limits. The findings lack their levels.
TotalsVerdict check_regression(const RegressionInput& input);

/// A notice of the measurements that only the baseline has; empty if there are none, or if the
/// present ones are not known.
std::string on_gone_measurements(const std::string& baseline, Strings before, const Strings& now);

}  // namespace samegrind
