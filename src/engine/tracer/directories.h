// The pin `directory-order`: by name, and reversed or shuffled in a variant.
#pragma once

#include "engine/tracer/call.h"
#include "engine/tracer/steering.h"

namespace samegrind::tracer {

void add_directory_rules(const Steering& steering, Rules& rules);

}  // namespace samegrind::tracer
