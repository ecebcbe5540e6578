// Inlines within one file, where only the line numbers tell one function from another.
#include <stdio.h>

#include "inlining.h"

INLINE unsigned rotate(unsigned state) {
  OPAQUE(state);
  return (state << 7U) | (state >> 25U);
}

INLINE unsigned mix(unsigned state, unsigned input) { return rotate(state ^ input) * 2654435761U; }

INLINE unsigned rounds(unsigned state, unsigned count) {
  for (unsigned i = 0; i < count; ++i) state = mix(state, i);
  return state;
}

OUTLINE unsigned finish(unsigned state) { return mix(state, state >> 16U); }

int main(void) {
  unsigned count = 25;
  OPAQUE(count);
  unsigned state = 1;
  for (unsigned i = 0; i < count; i += 10) state = finish(rounds(state, count));
  printf("%08x\n", state);
  return 0;
}
