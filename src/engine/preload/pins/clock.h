// The made-up clock, in nanoseconds.
#pragma once

#include <stdint.h>
#include <time.h>

static const int64_t second = 1000000000;
static const int64_t millisecond = 1000000;
static const int64_t microsecond = 1000;

void advance(int64_t nanoseconds);

/// 0 for null.
int64_t nanoseconds_of(const struct timespec* time);
int64_t time_until(const struct timespec* deadline);

/// When the real clock will have run as long as the made-up one has to.
struct timespec real_deadline(const struct timespec* deadline);
