// The pins `getrandom` and `at-random`.
#pragma once

#include "engine/tracer/call.h"
#include "engine/tracer/steering.h"

namespace samegrind::tracer {

/// Each process has a stream of its own.
uint64_t next_random(const Steering& steering, Process& process);

/// For a task that has just started the profiler, which passes these bytes on to the program.
void pin_at_random(const Steering& steering, const Task& task);

void add_random_rules(const Steering& steering, Rules& rules);

}  // namespace samegrind::tracer
