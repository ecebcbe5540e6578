// Cause: heap-layout in grow
// Pointers into a table are only mended if it has moved.
#include <stdint.h>
#include <stdlib.h>

#include "work.h"

static OUTLINE void* grow(void* table) {
  const volatile uintptr_t before = (uintptr_t)table;
  void* larger = realloc(table, 24);
  if ((uintptr_t)larger != before) work();  // decides
  return larger;
}

int main(void) {
  free(grow(malloc(16)));
  return 0;
}
