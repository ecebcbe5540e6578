// Under Callgrind, a forked child begins with a copy of its parent's counts, and would report them
// as its own. This library has the child dump them under a name that marks them as not its own.
// Setting them to zero would leave the system calls and the linker's stubs.
//
// Valgrind sends the calls of libc's `fork` here. A handler from `pthread_atfork` would add the
// cost of registering it to every total.
#include <valgrind/callgrind.h>

int I_WRAP_SONAME_FNNAME_ZU(libcZdsoZa, fork)(void) {
  OrigFn original;
  VALGRIND_GET_ORIG_FN(original);
  int child = 0;
  CALL_FN_W_v(child, original);
  if (child == 0) CALLGRIND_DUMP_STATS_AT("samegrind: the parent's");
  return child;
}
