#pragma once

#include <set>
#include <string>

#include "measure/symbolizer.h"
#include "model/measurement.h"
#include "model/toolchain.h"
#include "valgrind/probe.h"

namespace samegrind {

/// From their `.comment` sections.
std::set<std::string> compilers_named_by(const OwnCode& own, Symbolizer& symbolizer);

/// What a golden file of the program's level depends on, besides the source. `runs` are its usable
/// ones, `environment` is that of any of them, and `cpu` is the baseline's probe, which the `shape`
/// level does not need.
Toolchain golden_toolchain_of(const Program& program, const Measurements& runs,
                              const Strings& environment, const Profiler& profiler,
                              const Probe* cpu, Symbolizer& symbolizer);

/// "glibc 2.36".
std::string c_library_here();

}  // namespace samegrind
