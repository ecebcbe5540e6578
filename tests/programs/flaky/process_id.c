// Cause: pid in pick_shard
#include <unistd.h>

#include "work.h"

static OUTLINE void pick_shard(void) {
  if (getpid() % 2 == 0) work();  // decides
}

int main(void) {
  pick_shard();
  return 0;
}
