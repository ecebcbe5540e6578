// The pin `time`: one made-up clock behind all the real ones.
#pragma once

#include <ctime>

#include "engine/tracer/call.h"
#include "engine/tracer/steering.h"

namespace samegrind::tracer {

constexpr int64_t microsecond = 1000;
constexpr int64_t millisecond = 1000 * microsecond;
constexpr int64_t second = 1000 * millisecond;

int64_t nanoseconds_of(const timespec& time);
timespec timespec_of(int64_t nanoseconds);
timeval timeval_of(int64_t nanoseconds);

/// The elapsed time at which a clock will show this.
int64_t elapsed_at(const Steering& steering, const timespec& shown);

uint64_t read_cycle_counter(const Steering& steering, Elapsed& elapsed);

void add_clock_rules(const Steering& steering, Rules& rules);

}  // namespace samegrind::tracer
