// The pin `directory-order`: by name, and reversed or shuffled in a variant.
#pragma once

#include "tracer/call.h"
#include "tracer/steering.h"

namespace samegrind::tracer {

void add_directory_rules(const Steering& steering, Rules& rules);

}  // namespace samegrind::tracer
