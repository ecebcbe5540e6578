// Clean: cpu-features in copy_all
// Its cost moves between CPU settings, but only inside libc.
#include <string.h>

#include "work.h"

static char from[4096];
static char to[4096];
static volatile size_t size = sizeof from;

static OUTLINE void copy_all(void) {
  for (int i = 0; i < 500; ++i) {
    memcpy(to, from, size);  // decides
  }
}

int main(void) {
  from[0] = (char)sink;
  copy_all();
  work();
  return to[size - 1];
}
