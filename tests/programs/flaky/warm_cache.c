// Cause: file-state in load_index
// The first run builds an index, and leaves it for all later ones.
#include <stdio.h>
#include <unistd.h>

#include "work.h"

static OUTLINE int load_index(void) {
  if (access("warm_cache.index", R_OK) == 0) return 0;  // decides
  work();
  FILE* index = fopen("warm_cache.index", "w");
  return index == 0 || fclose(index) != 0;
}

int main(void) { return load_index(); }
