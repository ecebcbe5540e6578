// Preloaded into a start that serves forks. It tells the tracer how far start-up has come, and
// where that says so, it makes one `clone`. The tracer holds it there for good and repeats that
// call for each case, so only children ever return from it, and all from the same state.
#include "engine/preload/start.h"

#include <stddef.h>
#include <sys/syscall.h>
#include <valgrind/callgrind.h>

#include "engine/preload/choice/choice.h"

#pragma weak samegrind_take_choice

/// Not through libc, whose work would be counted.
static long system_call(long number, long first, const void* second, long fourth) {
  register long r10 __asm__("r10") = fourth;
  __asm__ volatile("syscall"
                   : "+a"(number)
                   : "D"(first), "S"(second), "d"(0), "r"(r10)
                   : "rcx", "r11", "memory");
  return number;
}

int samegrind_reach(int moment, const void* pointer) {
  const long answer = system_call(SYS_getpid, FORK_MARK + moment, pointer, 0);
  if (answer > 0) return 0;
  if (answer == FORK_AFTER_DUMP) CALLGRIND_DUMP_STATS;
  enum { PLAIN_FORK = 17 };
  system_call(SYS_clone, PLAIN_FORK, 0, FORK_MARK);
  return 1;
}

/// The linker's `-z initfirst` puts it before those of all other objects.
__attribute__((constructor)) static void on_load(int count, char** words) {
  (void)count;
  samegrind_reach(MOMENT_LOADED, words);
}

int I_WRAP_SONAME_FNNAME_ZU(NONE, main)(int count, char** words, char** variables) {
  OrigFn original;
  VALGRIND_GET_ORIG_FN(original);
  samegrind_reach(MOMENT_MAIN, words);
  if (samegrind_take_choice != NULL) samegrind_take_choice(&count, words);
  int status = 0;
  CALL_FN_W_WWW(status, original, count, words, variables);
  return status;
}

// It returns how many tests are to run. In a child, the tracer has chosen one.
int I_WRAP_SONAME_FNNAME_ZU(
    Za, _ZN7testing8internal12UnitTestImpl11FilterTestsENS1_18ReactionToShardingE)(void* tests,
                                                                                   long sharding) {
  OrigFn original;
  VALGRIND_GET_ORIG_FN(original);
  int chosen = 0;
  CALL_FN_W_WW(chosen, original, tests, sharding);
  return samegrind_reach(MOMENT_GOOGLETEST, chosen == 0 ? tests : 0) ? 1 : chosen;
}
