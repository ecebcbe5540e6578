#pragma once

#include "engine/tracer/steering.h"
#include "engine/tracer/task.h"

namespace samegrind::tracer {

/// For a run whose tasks all sleep for good. Has the profiler write where each one waits, and ends
/// the tracer, and with it the run.
[[noreturn]] void end_in_deadlock(const Steering& steering, const Tasks& tasks);

}  // namespace samegrind::tracer
