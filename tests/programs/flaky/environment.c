// Cause: environment in copy_variables
#include <stddef.h>

#include "work.h"

static OUTLINE void copy_variables(char** entries) {
  while (*entries++ != NULL) work();  // decides
}

int main(int argc, char** argv, char** entries) {
  copy_variables(entries);
  return argv[argc] != NULL;
}
