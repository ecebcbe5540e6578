// Where and how runs differ whose digests do, and which code they run on which processor. These
// read the runs' files again.
#pragma once

#include <optional>
#include <vector>

#include "model/function_names.h"
#include "model/report.h"
#include "model/sameness.h"
#include "model/sample.h"

namespace samegrind {

/// With source lines in the place of addresses; `locate`, if it is given, has the last word on
/// those of own code.
Difference difference_between(const Sample& a, const Sample& b, Scope scope, const Locator& locate);

/// The first line in which the two printed differently, as lines of a diff.
Strings printed_difference(const Sample& a, const Sample& b, Stream stream);

/// The costliest function that `run` entered and `other` did not: of own code if there is one, and
/// never of glibc.
std::optional<StackFrame> function_only_in(const Sample& run, const Sample& other,
                                           const Locator& locate);

/// Of the first setting on each processor: each function that ran under only some, and each of the
/// `variants` of which a relative ran. Nothing if there is only one processor.
std::vector<CpuPath> cpu_paths_of(const Samples& runs, const std::vector<CpuVariant>& variants);

}  // namespace samegrind
