// Cause: heap-layout in probe
// A hash that is seeded from the address of a variable: stable for one binary, and different for
// the next.
#include <stdint.h>

#include "work.h"

static const char anchor;

static OUTLINE void probe(uint64_t key) {
  const uint64_t hash = ((uintptr_t)&anchor + key) * 0x9e3779b97f4a7c15U;
  for (uint64_t i = 0; i <= hash >> 60; ++i) work();  // decides
}

int main(void) {
  for (uint64_t key = 0; key < 3; ++key) probe(key);
  return 0;
}
