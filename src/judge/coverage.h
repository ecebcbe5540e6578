// What a pass does not cover, so that it claims no more than it shows.
#pragma once

#include "model/sample.h"
#include "runs/plan.h"

namespace samegrind {

/// One sentence for each thing that was not judged, with its remedy. `runs` are the usable ones.
Strings unjudged_of(const Plan& plan, const PlannedCase& planned, const Samples& runs);

/// The same for the project's libraries and helper programs. It needs this machine's paths.
Strings unjudged_objects_of(const Suite& suite, const Program& program, const Samples& runs);

/// What the runs of one program have to say, usable or not.
Strings notices_of_runs(std::span<const Sample> runs);

}  // namespace samegrind
