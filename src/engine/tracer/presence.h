// Keeps a program from noticing the tracer, and from shutting it out.
#pragma once

#include "engine/tracer/call.h"
#include "engine/tracer/steering.h"

namespace samegrind::tracer {

void add_presence_rules(const Steering& steering, Rules& rules);

}  // namespace samegrind::tracer
