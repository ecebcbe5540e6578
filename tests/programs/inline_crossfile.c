// Inlines functions from two headers, so that its profile changes file in mid-function.
#include <stdio.h>

#include "products.h"
#include "sums.h"

OUTLINE void print_result(unsigned sum, unsigned product) { printf("%u %u\n", sum, product); }

int main(int argc, char** argv) {
  (void)argv;
  unsigned count = 40;
  OPAQUE(count);
  const unsigned sum = sum_of_squares(count);
  unsigned product = mod_product(count, 1009);
  // Never runs, and yet belongs to main's tree of inlined calls.
  if (argc > 1) product = greatest_divisor(sum, product);
  print_result(sum, product);
  return 0;
}
