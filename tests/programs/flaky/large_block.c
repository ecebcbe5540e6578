// Cause: heap-layout in merge
// Two buffers are ordered by address, and one is so large that it is usually mapped apart.
#include <stdint.h>
#include <stdlib.h>

#include "work.h"

static OUTLINE void merge(const char* large, const char* small) {
  if ((uintptr_t)small - (uintptr_t)large < (1U << 20)) work();  // decides
}

int main(void) {
  char* large = calloc(1, 1 << 19);
  char* small = calloc(1, 1 << 17 >> 1);
  merge(large, small);
  free(large);
  free(small);
  return 0;
}
