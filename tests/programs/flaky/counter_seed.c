// Cause: time in back_off
// A delay that is drawn from the cycle counter.
#include "work.h"

static OUTLINE void back_off(void) {
  const unsigned long long rounds = 1 + __builtin_ia32_rdtsc() / 2 % 61;
  for (unsigned long long i = 0; i < rounds; ++i) work();  // decides
}

int main(void) {
  back_off();
  return 0;
}
