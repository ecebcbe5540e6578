// How the counter and the tracer together run a program under one schedule of a search for races.
// docs/tracer.md#switch-points has the idea. This is C.
#pragma once

/// The counter makes this system call, `afs_syscall`, which no kernel has. Its first argument is
/// one of the following.
enum { SWITCH_CALL = 183 };
enum {
  /// With the address of a `SwitchOrders` to fill in. The answer is the thread's position, or
  /// negative if the run has no other task.
  SWITCH_JOIN,
  /// The same from a thread that is about to start another.
  SWITCH_JOIN_NOW,
  /// With the thread's position. The call returns at the thread's next turn, with the position at
  /// which it is to stop again. That is negative if it is to wait for gdb first.
  SWITCH_STOP,
  /// The same, and the other threads are to go first: the thread has yielded, or a rule says so.
  SWITCH_YIELD,
  SWITCH_BY_RULE,
  /// With a text that says where the thread is: `RaceStep::moment` and `call`, and after a tab
  /// each, an address of its stack and its object. With the address 0, that is a function's name.
  SWITCH_PLACE,
  /// The process is ending, so its threads must not be held any longer. With the last position at
  /// which the thread was in the program's own code, or for an `exec` its present one.
  SWITCH_LEAVE,
};

/// The kinds of places at which a thread may be made to give way.
enum {
  /// A call such as `pthread_mutex_lock`, or the return from a system call.
  SITE_SYNCHRONISATION,
  SITE_ATOMIC,
  /// An access to memory that threads share, by one that holds no mutex, or by one that does.
  SITE_UNLOCKED_ACCESS,
  SITE_LOCKED_ACCESS,
  /// Any other call of libc, such as `memcpy` or `free`.
  SITE_LIBRARY_CALL,
  SITE_KINDS
};

/// A thread gives way if it is the `first` to come to the site, the `last`, or any between them.
struct SwitchRule {
  unsigned long site, first, last;
};

enum { MOST_SWITCH_RULES = 32 };

struct SwitchOrders {
  /// To write the sites that the run has passed, in the place of a profile.
  unsigned long surveys;
  /// To make the calls `SWITCH_PLACE`.
  unsigned long tells_places;
  /// They end at the first whose site is 0.
  struct SwitchRule rules[MOST_SWITCH_RULES];  // NOLINT(modernize-avoid-c-arrays)
};
