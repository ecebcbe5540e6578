// From a run's profiles to its counts, and to the digests that runs are compared by.
#pragma once

#include "engine/collect.h"
#include "engine/symbolizer.h"

namespace samegrind {

/// Tells own code from the rest, and completes the sample and the tallies of a usable run.
void count_run(const Program& program, Symbolizer& symbolizer, RunFiles& files, Sample& sample);

/// Stands for a function's calls to those that pass `counts`, and perhaps for the instructions at
/// each of its addresses. The folders that objects and sources lie in do not count.
Digest digest_of_function(const FunctionKey& key, const FunctionTally& function,
                          const FunctionFilter& counts, bool with_costs);

}  // namespace samegrind
