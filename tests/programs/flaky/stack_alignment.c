// Cause: stack-alignment in clear_aligned
// A loop that runs until a buffer on the stack is aligned.
#include <stdint.h>

#include "work.h"

static OUTLINE void clear_aligned(volatile char* at) {
  while ((uintptr_t)at % 64 != 0) *at++ = 0;  // decides
  work();
}

int main(void) {
  char buffer[128];
  clear_aligned(buffer);
  return 0;
}
