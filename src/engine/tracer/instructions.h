// The instructions that the tracer executes in the profiler's place: `cpuid`, `rdrand`, `rdseed`,
// `rdtsc` and `rdtscp`.
#pragma once

#include "engine/tracer/steering.h"
#include "engine/tracer/task.h"

namespace samegrind::tracer {

/// Throws if the host lacks what the model has, since the profiler needs it to emulate that.
void require_host_for(const CpuModel& model);

/// Makes reading the cycle counter a fault, in this process and all its descendants.
void trap_cycle_counter();

/// For a task that has just started the profiler.
void set_breakpoints(const Steering& steering, const Task& task);

/// If one of those instructions raised the signal, executes it and returns true.
bool execute_trapped(const Steering& steering, const Task& task, int signal);

}  // namespace samegrind::tracer
