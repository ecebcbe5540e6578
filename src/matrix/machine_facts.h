// What `merge` cannot find out for itself, since it needs the binaries of this machine.
#pragma once

#include "matrix/plan.h"
#include "measure/symbolizer.h"
#include "store/journal.h"
#include "valgrind/probe.h"

namespace samegrind {

/// `runs` are the usable ones. `cpu` is the baseline's probe, if a golden file needs it.
ProgramFacts facts_of(const Suite& suite, const PlannedProgram& planned, const Measurements& runs,
                      const Profiler& profiler, const Probe* cpu, Symbolizer& symbolizer);

/// All that `merge` could ask DWARF to explain a difference between these runs and others.
AddressPlaces places_of(const Measurements& runs, Symbolizer& symbolizer);

}  // namespace samegrind
