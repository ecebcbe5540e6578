#pragma once

#include "runner/analysis.h"
#include "valgrind/probe.h"

namespace samegrind {

/// From their `.comment` sections.
std::string compiler_named_by(Symbolizer& symbolizer, const std::set<std::string>& objects);

/// What a golden file of the program's level depends on, besides the source. `runs` are its usable
/// ones, and `cpu` is the baseline's probe, which the `shape` level does not need.
Toolchain toolchain_of(const Workshop& workshop, const PlannedProgram& planned,
                       const std::vector<const RunResult*>& runs, const Probe* cpu);

}  // namespace samegrind
