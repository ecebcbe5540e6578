#pragma once

#include <vector>

#include "tools/history/trend_types.h"

namespace samegrind {

/// How far back a failure is traced.
constexpr size_t most_nights_read = 1000;

/// The oldest night comes first, and tonight last.
Trends trends_of(std::vector<Night> nights);

/// With Wilson's 95% interval, which also holds for few trials and for none that failed.
FlakeRate flake_rate(uint64_t flaky, uint64_t cells);

}  // namespace samegrind
