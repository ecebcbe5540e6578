#pragma once

#include <functional>
#include <string>

#include "model/results.h"

namespace samegrind {

/// Gives what one run of the whole plan would have, and stores it in `out`. It needs neither the
/// suite nor its programs. `adjust` may change the findings' levels.
Results merge_shards(const Strings& folders, const std::string& out,
                     const std::function<void(Results&)>& adjust);

}  // namespace samegrind
