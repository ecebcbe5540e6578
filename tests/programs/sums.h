#pragma once

#include "inlining.h"

INLINE unsigned square(unsigned n) {
  OPAQUE(n);
  return n * n;
}

INLINE unsigned sum_of_squares(unsigned count) {
  unsigned sum = 0;
  for (unsigned i = 1; i <= count; ++i) sum += square(i);
  return sum;
}
