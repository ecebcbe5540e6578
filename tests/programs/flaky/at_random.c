// Cause: at-random in shuffle
#include <sys/auxv.h>

#include "work.h"

static OUTLINE void shuffle(const unsigned char* bytes) {
  for (int i = 0; i <= bytes[9] % 8; ++i) work();  // decides
}

int main(void) {
  shuffle((const unsigned char*)getauxval(AT_RANDOM));
  return 0;
}
