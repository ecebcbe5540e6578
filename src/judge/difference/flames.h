#pragma once

#include <vector>

#include "judge/difference/cost_graph.h"
#include "model/total.h"

namespace samegrind {

/// A differential flame graph. It is an estimate: a profile has the cost of each call, but not of
/// each stack, so a function's callees are shared among its callers in proportion. Functions that
/// call each other stand side by side on the one through which they were entered.
std::vector<FlameBox> flames_between(const CostGraph& before, const CostGraph& after,
                                     const Change& total);

}  // namespace samegrind
