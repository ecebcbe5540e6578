// Under Callgrind, a forked child begins with a copy of its parent's counts, and would report them
// as its own. The tracer prevents that for every kind of child. In a run without the tracer, this
// library does it for the children of `fork` and `_Fork`: it has the child dump the counts of all
// threads, under the trigger that model/tracer_log.h calls `inherited_counts`.
//
// Valgrind sends the calls of libc's function here. A handler from `pthread_atfork` would add the
// cost of registering it to every total.
#include <valgrind/valgrind.h>

int I_WRAP_SONAME_FNNAME_ZU(libcZdsoZa, _Fork)(void) {
  OrigFn original;
  VALGRIND_GET_ORIG_FN(original);
  int child = 0;
  CALL_FN_W_v(child, original);
  if (child == 0) (void)VALGRIND_MONITOR_COMMAND("dump samegrind: the parent's");
  return child;
}
