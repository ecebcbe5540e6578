// Keeps a program from noticing the tracer, and from shutting it out.
#pragma once

#include "tracer/call.h"
#include "tracer/steering.h"

namespace samegrind::tracer {

void add_presence_rules(const Steering& steering, Rules& rules);

}  // namespace samegrind::tracer
