#pragma once

#include "inlining.h"

INLINE unsigned mod_product(unsigned count, unsigned modulus) {
  unsigned product = 1;
  for (unsigned i = 2; i <= count; ++i) product = product * i % modulus;
  return product;
}

INLINE unsigned greatest_divisor(unsigned a, unsigned b) {
  while (b != 0) {
    const unsigned rest = a % b;
    a = b;
    b = rest;
  }
  return a;
}
