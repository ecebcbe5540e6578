// A library that is preloaded into a profiled program, to pin its sources of variation and to vary
// them on purpose. Each source has a variant: 0 is the pinned value, and any other number stands
// for another that is just as repeatable.
//
// The tracer does most of this where it can. A golden file of the level `process` names this
// library's build id and counts its instructions, so any change to its code outdates those files.
//
// Its own instructions are never judged. It calls libc as little as it can, and as far as possible
// alike in every variant, because `hunt --whole-process` does judge libc.
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <time.h>

#include "model/variation_bits.h"

#define EXPORTED __attribute__((visibility("default")))

/// A function that one of ours stands in for. The linker gathers these in one section.
struct Real {
  const char* name;
  void* function;
};

#define REAL_SYMBOL(type, symbol)                                                          \
  (__extension__({                                                                         \
    static struct Real next_in_line __attribute__((section("reals"), used)) = {symbol, 0}; \
    if (next_in_line.function == 0) look_up(&next_in_line);                                \
    (type) next_in_line.function;                                                          \
  }))
#define REAL(name) REAL_SYMBOL(__typeof__(&(name)), #name)

void look_up(struct Real* real);

bool is_pinned(int source);
uint32_t variant_of(int source);

/// The `index`th number of a stream that depends on the source and its variant alone.
uint64_t draw(int source, uint64_t index);
uint64_t mix(uint64_t value);

/// 0 in the first process, and another number in each that is forked.
uint64_t process_number(void);
uint64_t parent_process_number(void);

// What `syscall` needs of the other files.
void fill_with_random(void* buffer, uint64_t size);
int real_pid(int pid);

// The made-up clock, in nanoseconds.
static const int64_t second = 1000000000;
static const int64_t millisecond = 1000000;
static const int64_t microsecond = 1000;

void advance(int64_t nanoseconds);

/// 0 for null.
int64_t nanoseconds_of(const struct timespec* time);
int64_t time_until(const struct timespec* deadline);

/// When the real clock will have run as long as the made-up one has to.
struct timespec real_deadline(const struct timespec* deadline);
