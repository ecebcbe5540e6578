// For the cases of Go's tests. A goroutine moves from stack to stack and from thread to thread, so
// here a function is entered by any call and left at its `ret`, and all threads count as one.
//
// What the runtime does for itself is not counted: scheduling, growing a stack, and getting more
// memory ready. Each comes in lumps, and which case meets one follows all that the program has done
// before. The runtime does nearly all of it on a thread's own stack, to which few functions lead.
#include "engine/counter/counter.h"
#include "model/variation_bits.h"
// Valgrind's headers need that one first.
#include <libvex_guest_amd64.h>
#include <pub_tool_options.h>
#include <pub_tool_threadstate.h>

static const struct {
  const HChar* function;
  UInt triggers;
} runtime_functions[] = {
    {"runtime.mstart*", LEAVES_GOROUTINE},
    {"runtime.mcall*", LEAVES_GOROUTINE},
    {"runtime.morestack*", LEAVES_GOROUTINE},
    // Where it is on that stack already, it ends with a jump.
    {"runtime.systemstack", LEAVES_GOROUTINE | COMES_BACK},
    {"runtime.systemstack.abi0", LEAVES_GOROUTINE | COMES_BACK},
    {"runtime.gogo*", ENTERS_GOROUTINE},
    {"runtime.execute", CHOOSES_GOROUTINE},
    {"runtime.(*mcache).nextFree", IS_CHORE},
    {"runtime.(*mcache).allocLarge", IS_CHORE},
    {"runtime.gcTrigger.test", IS_CHORE},
    // It has more to do if the monitor has come by during the system call.
    {"runtime.exitsyscall", IS_CHORE},
    // What it costs to find a caller's line follows where the linker has put the code.
    {"runtime.pcvalue", IS_CHORE},
    {"runtime.findfunc", IS_CHORE},
    // These goroutines first run whenever another one waits.
    {"runtime.runfinq", IS_CHORE},
    {"runtime.runFinalizers", IS_CHORE},
    {"runtime.runCleanups", IS_CHORE},
    {"runtime.forcegchelper", IS_CHORE},
    // It only clears a block that has been used before.
    {"runtime.mallocgc*", ALLOCATES},
    {"runtime.mallocgc", TAKES_SIZE},
    {"runtime.memclrNoHeapPointers", CLEARS},
    {"runtime.rand", DRAWS},
    {"internal/chacha8rand.(*State).Refill", IS_CHORE},
};

void follow_goroutines(void) {
  options.follows_goroutines = True;
  for (UInt i = 0; i < sizeof runtime_functions / sizeof *runtime_functions; ++i)
    add_trigger(runtime_functions[i].function, runtime_functions[i].triggers);
  // A goroutine goes on after a fault, to panic.
  VG_(clo_vex_control).iropt_register_updates_default = VG_(clo_px_file_backed) =
      VexRegUpdAllregsAtMemAccess;
}

// The runtime seeds each map at random. Even under a pin, its numbers would follow how many it has
// drawn before the case. These begin anew at each dump, and chores have their own.
static ULong draws, draws_of_chores;

Bool steps_generator(const Function* function, const IRStmt* statement) {
  const IRExpr* value = statement->tag == Ist_WrTmp ? statement->Ist.WrTmp.data : NULL;
  if (value == NULL || value->tag != Iex_Binop || value->Iex.Binop.op != Iop_Add64 ||
      !VG_STREQN(8, function->name->text, "runtime."))
    return False;
  // It is wyrand, which the compiler inlines.
  const IRExpr* step =
      value->Iex.Binop.arg1->tag == Iex_Const ? value->Iex.Binop.arg1 : value->Iex.Binop.arg2;
  return step->tag == Iex_Const && step->Iex.Const.con->Ico.U64 == 0xa0761d6478bd642fU;
}

ULong next_random(void) {
  ULong bits = is_doing_chores(running.thread) ? --draws_of_chores : ++draws;
  for (Int round = 0; round < 3; ++round) bits = (bits ^ bits >> 29U) * 0x9e3779b97f4a7c15U;
  return bits ^ bits >> 32U;
}

Bool is_doing_chores(const Thread* thread) {
  const GoState* go = &thread->go;
  return go->is_on_own_stack || go->chores > 0 || (go->allocates && go->clears);
}

/// In the place of the chores that a block leads to in the long run, each of its bytes has a price:
/// about what it takes to clear it.
static void charge_for_size(Function* allocator) {
  enum { BYTES_AN_INSTRUCTION = 16 };
  static Place entry;
  static UInt count;
  if (count == 0) {
    entry = place_at(allocator, allocator->start);
    count = new_count((Meaning){{&entry}, 1, INSTRUCTIONS});
  }
  ULong size = 0;
  VG_(get_shadow_regs_area)
  (VG_(get_running_tid)(), (UChar*)&size, 0, offsetof(VexGuestAMD64State, guest_RAX), sizeof size);
  charge(count, INSTRUCTIONS, size / BYTES_AN_INSTRUCTION);
}

void pass_go_triggers(Function* function, UWord enters) {
  const UInt asked = function->triggers;
  Thread* thread = running.thread;
  if (asked & (enters ? DUMP_BEFORE : DUMP_AFTER)) {
    dump(thread, enters ? "--dump-before=" : "--dump-after=", function->name->text);
    system_call(ROUND_CLOCK_CALL, 0, 0);
    draws = ((draws >> 32U) + 1) << 32U;
  }
  if (enters && (asked & TAKES_SIZE)) charge_for_size(function);
  GoState* go = &thread->go;
  if (asked & IS_CHORE) go->chores = VG_MAX(go->chores + (enters ? 1 : -1), 0);
  if (asked & ALLOCATES) go->allocates = enters != 0;
  if (asked & CLEARS) go->clears = enters != 0;
  if (enters && (asked & LEAVES_GOROUTINE)) go->is_on_own_stack = True;
  if (asked & (enters ? ENTERS_GOROUTINE : COMES_BACK)) go->is_on_own_stack = False;
  if (asked & CHOOSES_GOROUTINE) *go = (GoState){.is_on_own_stack = True};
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
