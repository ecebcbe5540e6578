// What `merge` cannot find out for itself, since it needs the binaries of this machine.
#pragma once

#include "engine/symbolizer.h"
#include "engine/valgrind/probe.h"
#include "runs/plan.h"
#include "runs/results/journal.h"

namespace samegrind {

/// `runs` are the usable ones. `cpu` is the baseline's probe, if a golden file needs it.
CaseFacts facts_of(const ExpandedSuite& suite, const PlannedCase& planned, const Samples& runs,
                   const Profiler& profiler, const Probe* cpu, Symbolizer& symbolizer);

/// All that `merge` could ask DWARF to explain a difference between these runs and others.
AddressPlaces places_of(const Samples& runs, Symbolizer& symbolizer);

}  // namespace samegrind
