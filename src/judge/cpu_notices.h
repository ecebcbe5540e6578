#pragma once

#include <vector>

#include "model/report.h"

namespace samegrind {

/// Joins what the cases of each program found of its paths, and says it in notices. The report must
/// have its runs.
void add_cpu_paths(const std::vector<CpuPath>& of_cases, Report& report);

}  // namespace samegrind
