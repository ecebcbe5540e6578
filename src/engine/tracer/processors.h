// The pin `cpu-count`.
#pragma once

#include "engine/tracer/call.h"
#include "engine/tracer/steering.h"

namespace samegrind::tracer {

void add_processor_rules(const Steering& steering, Rules& rules);

}  // namespace samegrind::tracer
