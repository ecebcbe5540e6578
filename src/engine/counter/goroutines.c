// For the cases of Go's tests. A goroutine moves from stack to stack and from thread to thread, so
// here a function is entered by any call and left at its `ret`, and all threads count as one.
//
// What the runtime does for itself is not counted: scheduling, growing a stack, and getting more
// memory. Each comes in lumps, and which case meets one follows all that the program has done
// before. The runtime does nearly all of it on a thread's own stack, to which few functions lead.
#include "engine/counter/counter.h"
// Valgrind's headers need that one first.
#include <pub_tool_threadstate.h>

void follow_goroutines(void) {
  options.follows_goroutines = True;
  add_trigger("runtime.mstart*", LEAVES_GOROUTINE);
  add_trigger("runtime.mcall*", LEAVES_GOROUTINE);
  add_trigger("runtime.morestack*", LEAVES_GOROUTINE);
  // Where it is on that stack already, it ends with a jump.
  add_trigger("runtime.systemstack", LEAVES_GOROUTINE | COMES_BACK);
  add_trigger("runtime.systemstack.abi0", LEAVES_GOROUTINE | COMES_BACK);
  add_trigger("runtime.gogo*", ENTERS_GOROUTINE);
  add_trigger("runtime.(*mcache).nextFree", REFILLS_HEAP);
}

void pass_go_triggers(const Function* function, UWord enters) {
  const UChar asked = function->triggers;
  Thread* thread = running.thread;
  if (asked & (enters ? DUMP_BEFORE : DUMP_AFTER))
    dump(thread, enters ? "--dump-before=" : "--dump-after=", function->name->text);
  if (enters) thread->chores |= asked & (LEAVES_GOROUTINE | REFILLS_HEAP);
  if (asked & (enters ? ENTERS_GOROUTINE : COMES_BACK)) thread->chores &= (UChar)~LEAVES_GOROUTINE;
  if (!enters) thread->chores &= (UChar) ~(asked & REFILLS_HEAP);
  choose_counts();
}

void merge_threads(void) {
  for (Thread* thread = threads + 2; thread < threads + VG_N_THREADS; ++thread) {
    if (thread->counts == NULL) continue;
    settle_calls(thread);
    for (UInt i = EVENTS; i < counts_in_use; ++i) {
      if (thread->counts[i] == 0) continue;
      threads[1].counts[i] += thread->counts[i];
      thread->counts[i] = 0;
    }
  }
}
