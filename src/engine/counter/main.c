// The counter's options, and what it does as a process begins, forks, asks for something and ends.
// Its options and client requests are Callgrind's, so that one command line serves both. Only those
// for Go, Python and switch points are its own.
#include "engine/counter/counter.h"
#include "engine/preload/start.h"
// Valgrind's headers need that one first.
#include <callgrind.h>
#include <pub_tool_libcprint.h>
#include <pub_tool_libcproc.h>
#include <pub_tool_options.h>
#include <pub_tool_threadstate.h>
#include <pub_tool_vkiscnums.h>

Options options = {"callgrind.out.%p", 1, True};

static Bool read_option(const HChar* option) {
  const HChar* text = NULL;
  Bool is_on = False;
  if (VG_STREQ(option, "--switch-points=yes")) {
    options.has_switch_points = True;
    start_switching();
  }
  // With switch points, no other option matters.
  if (VG_STR_CLO(option, "--callgrind-out-file", options.profile) || options.has_switch_points ||
      VG_BOOL_CLO(option, "--collect-atstart", options.collects_at_start) ||
      VG_BOOL_CLO(option, "--collect-jumps", options.collects_jumps))
    return True;
  if (VG_STR_CLO(option, "--toggle-collect", text)) {
    add_trigger(text, TOGGLE_COLLECT);
    options.collects_at_start = False;
  } else if (VG_STR_CLO(option, "--dump-before", text)) {
    add_trigger(text, DUMP_BEFORE);
  } else if (VG_STR_CLO(option, "--dump-after", text)) {
    add_trigger(text, DUMP_AFTER);
  } else if (VG_STR_CLO(option, "--zero-before", text)) {
    add_trigger(text, ZERO_BEFORE);
  } else if (VG_STREQ(option, "--goroutines=yes")) {
    follow_goroutines();
  } else if (VG_BOOL_CLO(option, "--instr-atstart", is_on)) {
    set_instrumentation(is_on);
  } else if (VG_BOOL_CLO(option, "--collect-systime", is_on)) {
    if (is_on) options.events = VG_MAX(options.events, SYSTEM_CALLS + 1);
  } else if (VG_BOOL_CLO(option, "--cache-sim", is_on)) {
    if (is_on) options.events = EVENTS;
  } else {
    // The counter always does the first three, and its caches have sizes of their own.
    return VG_STREQ(option, "--dump-instr=yes") || VG_STREQ(option, "--separate-threads=yes") ||
           VG_STREQ(option, "--combine-dumps=yes") || VG_STR_CLO(option, "--I1", text) ||
           VG_STR_CLO(option, "--D1", text) || VG_STR_CLO(option, "--LL", text);
  }
  return True;
}

static void print_usage(void) { VG_(printf)("    those of Callgrind's that samegrind gives it\n"); }

static Bool on_client_request(ThreadId id, UWord* arguments, UWord* result) {
  switch_to(id);
  *result = 0;
  switch (arguments[0]) {
    case VG_USERREQ__DUMP_STATS:
      dump(running.thread, "Client Request", "");
      return True;
    case VG_USERREQ__DUMP_STATS_AT:
      dump(running.thread, "Client Request: ", (const HChar*)arguments[1]);
      return True;
    case VG_USERREQ__ZERO_STATS:
      zero_counts(running.thread);
      return True;
    case VG_USERREQ__TOGGLE_COLLECT:
      toggle_collection();
      return True;
    case VG_USERREQ__START_INSTRUMENTATION:
    case VG_USERREQ__STOP_INSTRUMENTATION:
      set_instrumentation(arguments[0] == VG_USERREQ__START_INSTRUMENTATION);
      return True;
    default:
      return on_python_request(arguments, result);
  }
}

static void on_resume(ThreadId id, ULong blocks) {
  blocks_done = blocks;
  switch_to(id);
  running.thread->stack_top = VG_(thread_get_stack_max)(id);
  running.thread->stack_size = VG_(thread_get_stack_size)(id);
  count_handover();
}

/// The child has the calls in progress, but none of the counts.
static void on_fork(ThreadId id) {
  forget_profile();
  // But one that the tracer has made is the run itself.
  if (is_served) return;
  for (Thread* thread = threads; thread < threads + VG_N_THREADS; ++thread) {
    if (thread != &threads[id]) *thread = (Thread){0};
  }
  zero_counts(&threads[id]);
}

static Bool is_in_exec;

// NOLINTBEGIN(readability-non-const-parameter): Valgrind gives these their types.
static void on_system_call(ThreadId id, UInt number, UWord* arguments, UInt size) {
  (void)size;
  is_in_exec = number == __NR_execve || number == __NR_execveat;
  if (number == __NR_clone && arguments[3] == FORK_MARK) begin_serving();
  if (options.events == EVENTS) before_system_call(id, number, arguments);
}

static void on_system_return(ThreadId id, UInt number, UWord* arguments, UInt size, SysRes result) {
  (void)size;
  is_in_exec = is_served = False;
  if (options.events > SYSTEM_CALLS) after_system_call(id, number, arguments, result);
}
// NOLINTEND(readability-non-const-parameter)

// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming,cert-dcl37-c,cert-dcl51-cpp)
typedef void EndThreads(ThreadId survivor, Int reason);
EndThreads __real_vgPlain_nuke_all_threads_except, __wrap_vgPlain_nuke_all_threads_except;

/// The core does not tell a tool when an `exec` can no longer fail, but this is what it does next.
void __wrap_vgPlain_nuke_all_threads_except(ThreadId survivor, Int reason) {
  release_threads(survivor, reason);
  if (is_in_exec) {
    dump(NULL, "Program termination", "");
    keep_profile_through_exec();
  }
  __real_vgPlain_nuke_all_threads_except(survivor, reason);
}

typedef Int TakeSignal(const void* wanted, void* signal);
TakeSignal __real_vgPlain_sigtimedwait_zero, __wrap_vgPlain_sigtimedwait_zero;

/// The core looks for a signal after each time slice, and under pins the tracer stops it for that.
/// Only the schedule needs the stop if there is none.
Int __wrap_vgPlain_sigtimedwait_zero(const void* wanted, void* signal) {
  static Int is_scheduled = -1;
  if (is_scheduled < 0) is_scheduled = !options.has_switch_points && idle_time() >= 0;
  ULong pending = 0;
  if (!is_scheduled && system_call(__NR_rt_sigpending, (UWord)&pending, sizeof pending) == 0 &&
      pending == 0)
    return -1;
  return __real_vgPlain_sigtimedwait_zero(wanted, signal);
}

typedef void CheckBlock(const IRSB* block, const HChar* stage, Bool is_flat, IRType word);
CheckBlock __real_sanityCheckIRSB, __wrap_sanityCheckIRSB;

/// The core checks the types in each block that it translates, which is a seventh of that work. A
/// build with assertions keeps the check.
void __wrap_sanityCheckIRSB(const IRSB* block, const HChar* stage, Bool is_flat, IRType word) {
#ifdef NDEBUG
  (void)block, (void)stage, (void)is_flat, (void)word;
#else
  __real_sanityCheckIRSB(block, stage, is_flat, word);
#endif
}
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming,cert-dcl37-c,cert-dcl51-cpp)

static void on_end(Int status) {
  (void)status;
  for (ThreadId id = 1; id < VG_N_THREADS; ++id) {
    if (threads[id].counts != NULL) leave_all(id);
  }
  dump(NULL, "Program termination", "");
}

static void describe_tool(void) {
  VG_(details_name)("samegrind-counter");
  VG_(details_version)(NULL);
  VG_(details_description)("a quick counter of instructions and calls");
  VG_(details_copyright_author)("It falls under Valgrind's licence.");
  VG_(details_bug_reports_to)("samegrind's maintainers");
  VG_(details_avg_translation_sizeB)(400);
  // Blocks must be Callgrind's, since time slices are counted in them.
  VG_(clo_vex_control).iropt_unroll_thresh = 0;
  VG_(clo_vex_control).guest_chase = False;
  VG_(clo_vex_control).iropt_register_updates_default = VG_(clo_px_file_backed) =
      VexRegUpdSpAtMemAccess;
  VG_(basic_tool_funcs)(start_threads, instrument, on_end);
  VG_(needs_command_line_options)(read_option, print_usage, print_usage);
  VG_(needs_client_requests)(on_client_request);
  VG_(needs_syscall_wrapper)(on_system_call, on_system_return);
  VG_(track_start_client_code)(on_resume);
  VG_(track_pre_deliver_signal)(on_signal);
  VG_(track_post_deliver_signal)(on_signal_return);
  VG_(track_pre_thread_ll_exit)(leave_all);
  VG_(track_new_mem_mmap)(on_new_mapping);
  VG_(atfork)(NULL, NULL, on_fork);
}

VG_DETERMINE_INTERFACE_VERSION(describe_tool)
