// A library that is preloaded into a profiled program, to pin its sources of variation and to vary
// them on purpose. Each source has a variant: 0 is the pinned value, and any other number stands
// for another that is just as repeatable.
//
// Its own instructions are never judged. It calls libc as little as it can, and as far as possible
// alike in every variant, because `hunt --whole-process` does judge libc.
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "model/variation_bits.h"

#define EXPORTED __attribute__((visibility("default")))

/// The function that one of ours stands in for.
#define REAL(name)                                  \
  (__extension__({                                  \
    static void* found;                             \
    if (found == 0) found = next_definition(#name); \
    (__typeof__(&(name)))found;                     \
  }))

void* next_definition(const char* name);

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
