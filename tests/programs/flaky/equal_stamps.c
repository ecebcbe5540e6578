// Cause: time in next_stamp
// Stamps must be unique, which takes more work when the clock has not moved.
#include <time.h>

#include "work.h"

static struct timespec last;

static OUTLINE void next_stamp(void) {
  struct timespec now;
  clock_gettime(CLOCK_REALTIME_COARSE, &now);
  if (now.tv_nsec == last.tv_nsec) work();  // decides
  last = now;
}

int main(void) {
  next_stamp();
  next_stamp();
  return 0;
}
