// Rows of unequal length, handed out as threads become free.
#include <stdio.h>

int main(void) {
  long sum = 0;
#pragma omp parallel for schedule(dynamic, 16) reduction(+ : sum) num_threads(4)
  for (int row = 0; row < 1500; ++row) {
    for (int column = 0; column < row; ++column) sum += row ^ column;
  }
  return printf("%ld\n", sum) < 0;
}
