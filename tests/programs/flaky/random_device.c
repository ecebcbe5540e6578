// Cause: getrandom in sample
// The decision lies in an inlined function, and its randomness comes through stdio.
#include <stdio.h>

#include "work.h"

static inline __attribute__((always_inline)) void sometimes(int byte) {
  if (byte % 4 == 0) work();  // decides
}

static OUTLINE void sample(FILE* device) {
  sometimes(fgetc(device));
  sink++;
}

int main(void) {
  FILE* device = fopen("/dev/urandom", "r");
  if (device == NULL) return 1;
  sample(device);
  return fclose(device);
}
