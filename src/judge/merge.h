#pragma once

#include <string>

#include "judge/conclusion.h"

namespace samegrind {

/// Gives what one run of the whole plan would have, and stores it in `out`. It needs neither the
/// suite nor its programs. Of `asked`, the levels and `strict` count.
Results merge_shards(const Strings& folders, const std::string& out, const Selection& asked,
                     const JsonRenderer& json_of);

}  // namespace samegrind
