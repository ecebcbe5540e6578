#pragma once

#include "model/metric.h"
#include "suite/expander.h"
#include "suite/yaml.h"

namespace samegrind {

/// Adds to the limits, or replaces those of the same metric.
void read_limits(const Yaml& value, Expander& expander, Limits& limits);

}  // namespace samegrind
