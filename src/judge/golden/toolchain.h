#pragma once

#include <set>
#include <string>

#include "engine/symbolizer.h"
#include "engine/valgrind/probe.h"
#include "model/sample.h"
#include "model/toolchain.h"

namespace samegrind {

/// From their `.comment` sections.
std::set<std::string> compilers_named_by(const OwnCode& own, Symbolizer& symbolizer);

/// What a golden file of the program's level depends on, besides the source. `runs` are its usable
/// ones, `environment` is that of any of them, and `cpu` is the baseline's probe, which the `shape`
/// level does not need.
Toolchain golden_toolchain_of(const Case& subject, const Samples& runs, const Strings& environment,
                              const Profiler& profiler, const Probe* cpu, Symbolizer& symbolizer);

}  // namespace samegrind
