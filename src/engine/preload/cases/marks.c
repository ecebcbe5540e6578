#include "engine/preload/cases/marks.h"

// With this, the compiler neither merges two functions nor ends one with a jump.
#define DISTINCT() __asm__ volatile("" : : "r"(__LINE__) : "memory")

#define MARKED_CALL(name)                             \
  long name(Call* function, long a, long b, long c) { \
    const long result = function(a, b, c);            \
    DISTINCT();                                       \
    return result;                                    \
  }

MARKED_CALL(samegrind_case)
MARKED_CALL(samegrind_benchmark)
MARKED_CALL(samegrind_pause)

void samegrind_begin(void) { DISTINCT(); }
void samegrind_end(void) { DISTINCT(); }
