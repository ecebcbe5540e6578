// What a pass does not cover, so that it claims no more than it shows.
#pragma once

#include <vector>

#include "model/baseline.h"
#include "model/report.h"
#include "model/sample.h"
#include "runs/plan.h"
#include "suite/selection.h"

namespace samegrind {

/// One sentence for each thing that was not judged, with its remedy. `runs` are the usable ones.
Strings unjudged_of(const Plan& plan, const PlannedCase& planned, const Samples& runs);

/// The same for the project's libraries and helper programs. It needs this machine's paths.
Strings unjudged_objects_of(const Suite& suite, const Program& program, const Samples& runs);

/// What the runs of one program have to say, usable or not.
Strings notices_of_runs(std::span<const Sample> runs);

/// Joins what the cases of each program found of its paths, and says it in notices. The report must
/// have its runs.
void add_cpu_paths(const std::vector<CpuPath>& of_cases, Report& report);

// What the baseline has, and the present suite or build no longer does.

/// The findings lack their levels. The cases of a program are only known if it was selected.
Findings gone_since(const Baseline& baseline, const ExpandedSuite& suite,
                    const std::map<std::string, Strings>& present, const Selection& selection);

}  // namespace samegrind
