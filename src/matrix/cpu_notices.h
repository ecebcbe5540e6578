#pragma once

#include <vector>

#include "model/report.h"

namespace samegrind {

/// Joins what the units of each program found of its paths, and says it in notices. The report must
/// have its runs.
void add_cpu_paths(const std::vector<CpuPath>& of_units, Report& report);

}  // namespace samegrind
