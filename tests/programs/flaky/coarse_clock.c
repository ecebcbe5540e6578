// Cause: time in rotate_log
// A branch on a coarse clock, which gives one of three counts.
#include <time.h>

#include "work.h"

static OUTLINE void rotate_log(void) {
  const time_t files = time(NULL) % 3;
  for (time_t i = 0; i <= files; ++i) work();  // decides
}

int main(void) {
  rotate_log();
  return 0;
}
