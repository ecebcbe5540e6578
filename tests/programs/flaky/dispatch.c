// Cause: cpu-features in checksum
#include <sys/platform/x86.h>

#include "work.h"

static OUTLINE void checksum(void) {
  const volatile int has_instruction = CPU_FEATURE_ACTIVE(SSE4_2);
  if (!has_instruction) work();  // decides
}

int main(void) {
  checksum();
  return 0;
}
