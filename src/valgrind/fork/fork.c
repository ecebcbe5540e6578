// Under Callgrind, a forked child begins with a copy of its parent's counts, and would report them
// as its own. This library has the child dump them under a name that marks them as not its own.
// Setting them to zero would leave the system calls and the linker's stubs.
#include <pthread.h>
#include <valgrind/callgrind.h>

static void in_child(void) { CALLGRIND_DUMP_STATS_AT("samegrind: the parent's"); }

__attribute__((constructor)) static void start(void) { pthread_atfork(0, 0, in_child); }
