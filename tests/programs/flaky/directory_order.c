// Cause: directory-order in scan
#include <dirent.h>
#include <stddef.h>

#include "work.h"

static OUTLINE void scan(DIR* folder) {
  char last = 0;
  for (const struct dirent* entry = NULL; (entry = readdir(folder)) != NULL;
       last = entry->d_name[0]) {
    if (entry->d_name[0] < last) work();  // decides
  }
}

int main(void) {
  DIR* folder = opendir("/usr");
  if (folder == NULL) return 1;
  scan(folder);
  return closedir(folder);
}
