#pragma once

#include <string>

#include "model/report.h"
#include "model/suite.h"
#include "suite/selection.h"

namespace samegrind {

/// What a waiver is held against, besides a finding.
struct WaiverContext {
  /// Those that were selected.
  Strings settings;
  std::string profiler;
  bool strict = false;
  /// YYYY-MM-DD.
  std::string today;
};

/// Only marks the findings, as `apply_waivers` will.
void mark_waived(const Suite& suite, const WaiverContext& context, Findings& findings);

/// Marks the findings that the suite waives, unless the selection is strict, and adds one for each
/// waiver that has expired or matches nothing. Of a difference, a waiver for a function takes that
/// origin and what follows from it, and the rest stays a finding of its own. A growth that a
/// trailer could accept gets that line. `today` is YYYY-MM-DD.
void apply_waivers(const ExpandedSuite& suite, const Selection& selection, const std::string& today,
                   Report& report);

}  // namespace samegrind
