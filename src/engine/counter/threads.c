// Each thread has an array of counts, and an index means the same in all of them.
#include "engine/counter/counter.h"
// Valgrind's headers need that one first.
#include <pub_tool_aspacemgr.h>
#include <pub_tool_libcassert.h>
#include <pub_tool_threadstate.h>

Meaning* meanings;
UInt counts_in_use;
Thread* threads;
Running running;

static UInt room_for_counts;
static ULong* unread_counts;
static Bool is_instrumenting = True;

/// A mapping of its own takes memory only where a thread has counted something.
static ULong* moved_counts(ULong* old) {
  const SysRes mapped = VG_(am_mmap_anon_float_valgrind)(room_for_counts * sizeof(ULong));
  if (sr_isError(mapped)) VG_(tool_panic)("Valgrind's memory management: out of memory");
  ULong* counts = (ULong*)sr_Res(mapped);
  if (old == NULL) return counts;
  for (UInt i = 0; i < counts_in_use; ++i) {
    if (old[i] != 0) counts[i] = old[i];
  }
  VG_(am_munmap_valgrind)((Addr)old, counts_in_use * sizeof(ULong));
  return counts;
}

void choose_counts(void) {
  const Thread* thread = running.thread;
  running.counts =
      thread != NULL && thread->collects && !is_doing_chores(thread) && is_instrumenting
          ? thread->counts
          : unread_counts;
}

UInt new_count(Meaning meaning) {
  if (counts_in_use == room_for_counts) {
    room_for_counts = room_for_counts == 0 ? 1U << 16U : 2 * room_for_counts;
    meanings = VG_(realloc)("meanings", meanings, room_for_counts * sizeof(Meaning));
    unread_counts = moved_counts(unread_counts);
    for (Thread* thread = threads; thread < threads + VG_N_THREADS; ++thread) {
      if (thread->counts != NULL) thread->counts = moved_counts(thread->counts);
    }
    choose_counts();
  }
  meanings[counts_in_use] = meaning;
  return counts_in_use++;
}

void start_threads(void) {
  threads = VG_(calloc)("threads", VG_N_THREADS, sizeof(Thread));
  for (UInt event = 0; event < EVENTS; ++event) new_count((Meaning){0});
  switch_to(1);
}

void switch_to(ThreadId id) {
  Thread* thread = &threads[id];
  if (running.thread != NULL) running.thread->stub_site = running.stub_site;
  if (thread->counts == NULL) {
    enum { FRAMES = 64 };
    Frame* frames = VG_(calloc)("frames", FRAMES, sizeof(Frame));
    frames->stack_pointer = ~(Addr)0;
    *thread =
        (Thread){moved_counts(NULL), frames, frames, frames + FRAMES, options.collects_at_start};
  }
  running = (Running){NULL, thread->top->stack_pointer, thread->stub_site, thread};
  choose_counts();
}

void count_handover(void) {
  const Handover* handover = running.thread->handover;
  if (handover == NULL) return;
  running.thread->handover = NULL;
  running.counts[handover->count] += 1;
  running.counts[INSTRUCTIONS] += handover->instructions;
}

void toggle_collection(void) {
  running.thread->collects = !running.thread->collects;
  choose_counts();
}

void set_instrumentation(Bool is_on) {
  if (is_on != is_instrumenting && running.thread != NULL) running.thread->handover = NULL;
  is_instrumenting = is_on;
  choose_counts();
}

void settle_calls(Thread* thread) {
  ULong* sums = thread->counts;
  for (Frame* frame = thread->top; frame > thread->frames; --frame) {
    if (frame->edge != NULL && frame->edge->to.function->is_own)
      spare_libraries(thread, frame, sums);
    for (UInt event = 0; event < EVENTS; ++event) {
      // What a handler costs is no part of the calls that it has interrupted.
      if (frame->edge == NULL) {
        sums[event] = frame->sums[event];
      } else {
        thread->counts[frame->edge->count + 1 + event] += sums[event] - frame->sums[event];
      }
      frame->sums[event] = 0;
    }
  }
  VG_(memset)(sums, 0, EVENTS * sizeof(ULong));
}

void zero_counts(Thread* thread) {
  settle_calls(thread);
  for (UInt i = 0; i < counts_in_use; ++i) {
    if (thread->counts[i] != 0) thread->counts[i] = 0;
  }
}
