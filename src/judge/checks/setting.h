#pragma once

#include "model/finding.h"
#include "model/report.h"

namespace samegrind {

/// A finding if the setting has hwcaps that select nothing new, or if its probe failed.
Findings check_setting(const SettingSummary& summary);

}  // namespace samegrind
