// The pin `cpu-count`.
#pragma once

#include "tracer/call.h"
#include "tracer/steering.h"

namespace samegrind::tracer {

void add_processor_rules(const Steering& steering, Rules& rules);

}  // namespace samegrind::tracer
