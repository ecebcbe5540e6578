// Bases that have been profiled before.
#pragma once

#include <string>

#include "base/cache.h"
#include "model/results.h"

namespace samegrind {

/// Keeps what a baseline needs of the results. `dependencies` are as `RunInputs::opened`. Returns
/// false if it cannot.
bool cache_base(const Cache& cache, const Digest& key, const Results& results,
                const FileDigests& dependencies);

/// Makes `folder` a results folder with that, unless it is missing or a dependency has changed.
bool restore_base(const Cache& cache, const Digest& key, const std::string& folder);

}  // namespace samegrind
