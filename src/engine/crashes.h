// A parent need not tell how its child ended, so that is read from what the profiler wrote.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/source.h"
#include "profile/profile.h"

namespace samegrind {

struct Crash {
  /// "SIGSEGV".
  std::string signal;
  bool in_child = false;
  /// Its executable's file name.
  std::string process;
  /// Where it happened; empty if that is not known.
  StackFrame frame;
  /// The bytes of an instruction that the profiler does not know, and the processor well may, and
  /// where they lay in memory.
  std::string unknown_instruction;
  uint64_t address = 0;
};

/// Of one process, from its log and its profiles. A signal such as SIGTERM or SIGPIPE is no crash;
/// nor is the intended death of a child of GoogleTest.
std::optional<Crash> crash_of(std::string_view log, const std::vector<const Profile*>& profiles);

/// From a line of Valgrind's such as "at 0x1091F1: main (k.c:5)".
StackFrame frame_in(std::string_view line);

struct WaitingThread {
  /// Each counts from 1.
  size_t process = 0;
  size_t number = 0;
  /// The library's function that it waits in, and the program's that lead there, the innermost
  /// first.
  std::string call;
  std::vector<StackFrame> stack;
};

/// From the log of a run that the tracer has ended in a deadlock.
std::vector<WaitingThread> waiting_threads_in(std::string_view log);

}  // namespace samegrind
