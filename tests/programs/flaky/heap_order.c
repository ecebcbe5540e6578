// Cause: heap-layout in lock_in_order
// Objects that are ordered by their addresses.
#include <stdint.h>
#include <stdlib.h>

#include "work.h"

static OUTLINE void lock_in_order(const void* a, const void* b) {
  if ((uintptr_t)a > (uintptr_t)b) work();  // decides
}

int main(void) {
  void* nodes[8];
  for (int i = 0; i < 8; ++i) nodes[i] = calloc(1, 40);
  for (int i = 1; i < 8; ++i) lock_in_order(nodes[i - 1], nodes[i]);
  for (int i = 0; i < 8; ++i) free(nodes[i]);
  return 0;
}
