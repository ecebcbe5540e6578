// Which code a program runs on which processor. These read the runs' files again.
#pragma once

#include <optional>
#include <vector>

#include "model/cpu_variant.h"
#include "model/report.h"
#include "model/sample.h"
#include "model/suite.h"

namespace samegrind {

/// The costliest function that `run` entered and `other` did not: of own code if there is one, and
/// never of glibc.
std::optional<StackFrame> function_only_in(const Sample& run, const Sample& other,
                                           const Locator& locate);

/// Of the first setting on each processor: each function that ran under only some, and each of the
/// `variants` of which a relative ran. Nothing if there is only one processor.
std::vector<CpuPath> cpu_paths_of(const Samples& runs, const std::vector<CpuVariant>& variants);

}  // namespace samegrind
