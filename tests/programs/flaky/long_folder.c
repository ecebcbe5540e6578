// Cause: paths in hash_folder
// The working folder's path goes into a key.
#include <unistd.h>

#include "work.h"

static OUTLINE void hash_folder(const char* path) {
  for (; *path != 0; ++path) work();  // decides
}

int main(void) {
  char path[4096];
  if (getcwd(path, sizeof path) == 0) return 1;
  hash_folder(path);
  return 0;
}
