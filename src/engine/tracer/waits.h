// Sleeps and time-outs under the made-up clock.
#pragma once

#include "engine/tracer/call.h"
#include "engine/tracer/steering.h"

namespace samegrind::tracer {

void add_wait_rules(const Steering& steering, Rules& rules);

/// For a task that is about to be given a signal.
void keep_wait_through(Task& task, int signal);

}  // namespace samegrind::tracer
