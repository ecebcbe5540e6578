#pragma once

#include "tools/history/trend_types.h"

namespace samegrind {

/// What the history keeps of complete results.
Night night_of(const Results& results);

}  // namespace samegrind
