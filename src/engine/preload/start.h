// How a start of the profiler that serves forks talks to its tracer; docs/tracer.md#forks has the
// idea. This is C.
#pragma once

/// How far start-up has come, as the program tells with `getpid(FORK_MARK + moment, pointer)`.
enum {
  /// No constructor has run yet. The pointer is `argv`.
  MOMENT_LOADED,
  /// The same pointer.
  MOMENT_MAIN,
  /// GoogleTest has applied its filter. The pointer is its `UnitTestImpl`, or null if any test is
  /// to run.
  MOMENT_GOOGLETEST,
  /// pytest has collected its tests. The pointer is a buffer for the last word of a fork's command.
  MOMENT_CHOICE,
  /// From the counter: the address of a routine for the tracer to call before each fork.
  MOMENT_COUNTER,
  MOMENTS
};

/// It is also the fourth argument of the `clone` that the tracer holds.
enum { FORK_MARK = 0x5ade0f00 };

/// The tracer's answers. A process id, as the kernel gives, means to go on without a fork.
enum { FORK_WITH_COUNTS = 0, FORK_AFTER_DUMP = -1 };

/// The socket on which the tracer is asked for forks.
enum { FORK_CHANNEL = 3 };

/// Tells the tracer. Returns whether this is a forked child now.
int samegrind_reach(int moment, const void* pointer);
