// What the baseline has, and the present suite or build no longer does.
#pragma once

#include "model/baseline.h"
#include "store/journal.h"

namespace samegrind {

/// Adds it to the record, whose suite is expanded and has the units `present`. The units of a
/// program are only known if it was selected.
void record_gone(const Baseline& baseline, const std::map<std::string, Strings>& present,
                 PlanRecord& record);

}  // namespace samegrind
