#pragma once

#include <string>

#include "model/baseline.h"
#include "model/report.h"
#include "runs/plan.h"
namespace samegrind {

struct RegressionInput {
  const Plan& plan;
  const PlannedCase& planned;
  /// The usable ones, in the plan's order.
  const Samples& runs;
  const Baseline& baseline;
  /// What a golden file would record of the present toolchain.
  const Toolchain& toolchain;
  /// `--update` is about to replace the baseline, so only the caps hold.
  bool replaces_baseline = false;
  /// Its harness or CTest has skipped it.
  bool is_skipped = false;
};

/// Gives a case's totals, and holds them to its limits. The findings lack their levels.
TotalsVerdict check_regression(const RegressionInput& input);

/// The warning that cases which the baseline has measured escape the comparison.
Finding escaped(const std::string& baseline, const std::string& what);

/// A notice of the measurements that only the baseline has; empty if there are none, or if the
/// present ones are not known.
std::string on_gone_measurements(const std::string& baseline, Strings before, const Strings& now);

}  // namespace samegrind
