// Follows each thread's calls. A call has ended once the stack pointer is above the place of its
// return address, so exceptions and `longjmp` need no knowledge of their own. As in Callgrind, a
// jump to the start of a function or into another object is a call, which ends with the one that
// it was made in.
#include "engine/counter/counter.h"
// Valgrind's headers need that one first.
#include <pub_tool_hashtable.h>

static VgHashTable* edges;
/// A site leads here until it has been passed.
static Edge no_edge;

Site* new_site(const Place* place, UInt kind) {
  Site* site = VG_(perm_malloc)(sizeof(Site), sizeof(Addr));
  *site = (Site){place, kind, &no_edge};
  return site;
}

static Word compare_edges(const void* a, const void* b) {
  const Edge* first = a;
  const Edge* second = b;
  return first->site != second->site || first->target != second->target;
}

static __attribute__((noinline)) Edge* edge_of(Site* site, Addr target) {
  if (edges == NULL) edges = VG_(HT_construct)("edges");
  Edge key = {NULL, (UWord)site * 31 + target, site, target};
  Edge* edge = VG_(HT_gen_lookup)(edges, &key, compare_edges);
  if (edge != NULL) return edge;

  Function* from = site->place->function;
  // A wrapper gives the complement of the address that it wraps, so as not to call itself.
  const Addr address = (Word)target < 0 ? ~target : redirected(target);
  Function* to = function_at(address, site->kind == CALL ? NULL : from);
  const Bool is_call = site->kind == CALL || to->object != from->object ||
                       (to != from && (to->is_unnamed || to->start == address));
  key.to = place_at(to, address);
  key.is_plain = is_call && !to->is_stub && to->triggers == 0 && !to->is_own;
  key.kind = to->is_stub ? TO_STUB : is_call ? TO_FUNCTION : TO_MIDDLE;
  edge = VG_(memcpy)(VG_(perm_malloc)(sizeof key, sizeof(Addr)), &key, sizeof key);
  edge->count = new_count((Meaning){.edge = edge});
  for (UInt event = 0; event < EVENTS; ++event) new_count((Meaning){0});
  VG_(HT_add_node)(edges, edge);
  return edge;
}

void on_new_mapping(Addr start, SizeT size, Bool readable, Bool writable, Bool executable,
                    ULong debug_info) {
  (void)readable, (void)writable, (void)debug_info;
  if (!executable || edges == NULL) return;
  forget_addresses();
  VG_(HT_ResetIter)(edges);
  for (Edge* edge = NULL; (edge = VG_(HT_Next)(edges)) != NULL;) {
    if (edge->target - start < size) edge->target = 0;
  }
}

/// Only the outermost call of a function has its triggers.
static __attribute__((noinline)) void pass_triggers(Function* function, Bool enters) {
  if (options.follows_goroutines) {
    if (enters) pass_go_triggers(function, True);
    return;
  }
  Thread* thread = running.thread;
  for (const Frame* frame = thread->top; frame > thread->frames; --frame) {
    if (frame->edge != NULL && frame->edge->to.function == function) return;
  }
  const UInt asked = function->triggers;
  if (asked & (enters ? DUMP_BEFORE : DUMP_AFTER)) {
    dump(thread, enters ? "--dump-before=" : "--dump-after=", function->name->text);
  } else if (enters && (asked & ZERO_BEFORE)) {
    zero_counts(thread);
  }
  if (asked & TOGGLE_COLLECT) toggle_collection();
}

static __attribute__((noinline)) void make_room_for_frames(Thread* thread) {
  const SizeT size = (SizeT)(thread->end - thread->frames);
  thread->frames = VG_(realloc)("frames", thread->frames, 2 * size * sizeof(Frame));
  thread->top = thread->frames + size - 1;
  thread->end = thread->frames + 2 * size;
}

static inline void push_frame(const Edge* edge, Addr stack_pointer) {
  Thread* thread = running.thread;
  if (UNLIKELY(thread->top + 1 == thread->end)) make_room_for_frames(thread);
  Frame* frame = ++thread->top;
  running.frame_address = frame->stack_pointer = stack_pointer;
  frame->edge = edge;
  // Apart, since a wider load would have to wait for the store that the block has just made.
  frame->sums[INSTRUCTIONS] = thread->counts[INSTRUCTIONS];
  if (options.events > 1)
    __builtin_memcpy(frame->sums + 1, thread->counts + 1, (EVENTS - 1) * sizeof(ULong));
}

static inline void charge_call(ULong* restrict counts, const Frame* restrict frame) {
  ULong* inclusive = counts + frame->edge->count + 1;
  inclusive[INSTRUCTIONS] += counts[INSTRUCTIONS] - frame->sums[INSTRUCTIONS];
  if (options.events == 1) return;
  // Most calls have had none of the other events.
  ULong changes = 0;
#pragma GCC unroll 8
  for (UInt event = 1; event < EVENTS; ++event) changes |= counts[event] ^ frame->sums[event];
  for (UInt event = 1; UNLIKELY(changes != 0) && event < EVENTS; ++event)
    inclusive[event] += counts[event] - frame->sums[event];
}

static void pop_frame(void) {
  Thread* thread = running.thread;
  Frame* frame = thread->top--;
  running.frame_address = thread->top->stack_pointer;
  if (UNLIKELY(frame->edge == NULL)) {
    __builtin_memcpy(thread->counts, frame->sums, sizeof frame->sums);
    if (thread->collects != frame->was_collecting) toggle_collection();
    return;
  }
  charge_call(thread->counts, frame);
  Function* function = frame->edge->to.function;
  if (UNLIKELY(function->is_own)) spare_libraries(thread, frame, thread->counts);
  if (UNLIKELY(function->triggers != 0)) pass_triggers(function, False);
}

/// A coroutine's stack, or a handler's, may lie above the thread's own or below it. Going there
/// ends no call, and coming back ends all that were made there.
static Bool has_ended(const Thread* thread, const Frame* frame, Addr stack_pointer) {
  const Bool is_at_home = thread->stack_top - stack_pointer < thread->stack_size;
  if (is_at_home != (thread->stack_top - frame->stack_pointer < thread->stack_size))
    return is_at_home;
  if (frame->stack_pointer >= stack_pointer) return False;
  const ThreadId id = (ThreadId)(thread - threads);
  return frame->edge != NULL ||
         stack_pointer - VG_(thread_get_altstack_min)(id) >= VG_(thread_get_altstack_size)(id);
}

static __attribute__((noinline)) void leave_calls_below(Addr stack_pointer) {
  const Thread* thread = running.thread;
  while (thread->top > thread->frames && has_ended(thread, thread->top, stack_pointer)) pop_frame();
}

void on_return(Addr stack_pointer) {
  Thread* thread = running.thread;
  const Frame* frame = thread->top;
  // The usual return ends just one call, and this way calls nothing.
  if (UNLIKELY(running.frame_address >= stack_pointer || frame[-1].stack_pointer < stack_pointer ||
               frame->edge == NULL || !frame->edge->is_plain)) {
    leave_calls_below(stack_pointer);
    return;
  }
  running.frame_address = (--thread->top)->stack_pointer;
  charge_call(thread->counts, frame);
}

void leave_all(ThreadId id) {
  switch_to(id);
  while (running.thread->top > running.thread->frames) pop_frame();
}

/// A jump from a function's cold piece back into it ends the call of that piece.
static void jump_into_middle(const Edge* edge) {
  const Frame* top = running.thread->top;
  Site* site = edge->site;
  if (edge->to.function == site->place->function) {
    running.counts[edge->count] += options.collects_jumps;
    const Addr end = VG_MAX(site->near + site->reach, edge->target + 1);
    site->near = site->reach == 0 ? edge->target : VG_MIN(site->near, edge->target);
    site->reach = end - site->near;
  } else if (top->edge != NULL && top->edge->site->kind != CALL &&
             top->edge->site->place->function == edge->to.function) {
    pop_frame();
  }
}

static __attribute__((noinline)) void follow(Site* site, Addr target, Addr stack_pointer) {
  if (site->kind == CALL) {
    leave_calls_below(stack_pointer);
  } else if (UNLIKELY(site->place->function->is_resolver) && site->kind == JUMP &&
             running.thread->top->edge != NULL) {
    // The bound function is called by whoever has called the stub.
    site = running.thread->top->edge->site;
    pop_frame();
  } else if (running.frame_address < stack_pointer) {
    const Frame* top = running.thread->top;
    leave_calls_below(stack_pointer);
    if (running.thread->top != top) return;
  }
  // A virtual call goes to and fro among a few functions, and the table is slow.
  static Edge* recent[4096];
  Edge** known = &recent[((Addr)site / sizeof(Site) ^ target / 16) % 4096];
  if (*known == NULL || (*known)->site != site || (*known)->target != target)
    *known = edge_of(site, target);
  site->edge = *known;
  const Edge* edge = site->edge;
  if (edge->kind == TO_STUB) {
    running.stub_site = site;
  } else if (edge->kind == TO_MIDDLE) {
    jump_into_middle(edge);
  } else {
    if (UNLIKELY(edge->to.function->triggers != 0)) pass_triggers(edge->to.function, True);
    if (UNLIKELY(edge->to.function->is_own)) {
      const Frame* lowest = lowest_between(running.thread, running.thread->top);
      if (lowest <= running.thread->top) edge = edge_of(lowest->edge->site, target);
    }
    running.counts[edge->count] += 1;
    const Bool has_own_frame = site->kind == CALL || running.thread->top->edge == NULL;
    // An interpreter may go on by tail calls for ever, so a long row of them becomes flat.
    enum { LONGEST_ROW = 32 };
    const Frame* top = running.thread->top;
    if (!has_own_frame && top - running.thread->frames > LONGEST_ROW && top->edge->is_plain &&
        top[-LONGEST_ROW].stack_pointer == top->stack_pointer)
      pop_frame();
    push_frame(edge, has_own_frame ? stack_pointer : running.frame_address);
  }
}

void on_transfer(Site* site, Addr target, Addr stack_pointer) {
  const Edge* edge = site->edge;
  if (UNLIKELY(edge->target != target || !edge->is_plain || site->kind != CALL ||
               running.frame_address < stack_pointer ||
               running.thread->top + 1 == running.thread->end)) {
    follow(site, target, stack_pointer);
    return;
  }
  running.counts[edge->count] += 1;
  push_frame(edge, stack_pointer);
}

void on_stub(UWord instructions, Addr target, Addr stack_pointer) {
  Site* site = running.stub_site;
  if (site == NULL) return;
  if (UNLIKELY(site->stubs == 0))
    site->stubs = new_count((Meaning){{site->place}, 1, INSTRUCTIONS});
  charge(site->stubs, INSTRUCTIONS, instructions);
  on_transfer(site, target, stack_pointer);
}

/// As in Callgrind, a handler has no caller, and does not belong to the region that it interrupts.
void on_signal(ThreadId id, Int signal, Bool has_own_stack) {
  (void)signal, (void)has_own_stack;
  switch_to(id);
  count_handover();
  push_frame(NULL, VG_(get_SP)(id) - 1);
  running.thread->top->was_collecting = running.thread->collects;
  running.thread->go_before_signal = running.thread->go;
  if (running.thread->collects != options.collects_at_start) toggle_collection();
}

void on_signal_return(ThreadId id, Int signal) {
  (void)signal;
  switch_to(id);
  Thread* thread = running.thread;
  thread->handover = NULL;
  thread->go = thread->go_before_signal;
  choose_counts();
  const Frame* handler = thread->top;
  while (handler->edge != NULL) --handler;
  while (handler > thread->frames && thread->top >= handler) pop_frame();
}
