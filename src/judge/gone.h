// What the baseline has, and the present suite or build no longer does.
#pragma once

#include "model/baseline.h"
#include "suite/selection.h"

namespace samegrind {

/// The findings lack their levels. The cases of a program are only known if it was selected.
Findings gone_since(const Baseline& baseline, const ExpandedSuite& suite,
                    const std::map<std::string, Strings>& present, const Selection& selection);

}  // namespace samegrind
