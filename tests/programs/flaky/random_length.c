// Cause: getrandom in clear_some
// Own code runs alike every time, and only libc's work differs.
#include <string.h>
#include <sys/random.h>

#include "work.h"

char area[1 << 20];

static OUTLINE void clear_some(unsigned length) {
  memset(area, 0, length % sizeof area);  // decides
}

int main(void) {
  unsigned length = 0;
  if (getrandom(&length, sizeof length, 0) < 0) return 1;
  clear_some(length);
  work();
  return 0;
}
