// Every function of these programs is one or the other, so that all compilers give the same shape.
#pragma once

#define INLINE static inline __attribute__((always_inline))
#define OUTLINE static __attribute__((noinline))

// Hides a value from the optimiser, which would otherwise compute the whole program while
// compiling.
#define OPAQUE(value) __asm__ volatile("" : "+r"(value))
