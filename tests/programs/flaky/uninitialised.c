// Cause: heap-contents in count_dirty
#include <stdlib.h>

#include "work.h"

static OUTLINE void count_dirty(const volatile unsigned char* flags) {
  // NOLINTNEXTLINE(clang-analyzer-core.UndefinedBinaryOperatorResult): the planted fault
  if (flags[40] != 0) work();  // decides
}

int main(void) {
  unsigned char* volatile flags = malloc(64);
  if (flags == NULL) return 1;
  count_dirty(flags);
  free(flags);
  return 0;
}
