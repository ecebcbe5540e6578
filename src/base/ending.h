#pragma once

#include <sys/types.h>

#include <chrono>
#include <string>

namespace samegrind {

/// How a child ended.
struct Ending {
  enum class Kind { exited, signalled, timed_out, not_started, cancelled, deadlocked };

  Kind kind = Kind::exited;
  /// The exit status, the signal, or the `errno` that kept it from starting.
  int code = 0;
  pid_t pid = 0;
  /// It ended by itself, but left processes that had to be ended.
  bool left_processes = false;
  /// By the clock, until its leader ended by itself.
  std::chrono::duration<double> duration{};
  /// If it was forked, the folder of its server; see `Fork`.
  std::string server_folder;

  [[nodiscard]] bool exited_with(int status) const {
    return kind == Kind::exited && code == status;
  }
};

/// How a helper command ended, and what it printed.
struct Printed {
  Ending ending;
  std::string output;
  std::string errors;

  [[nodiscard]] bool succeeded() const { return ending.exited_with(0); }
};

/// "exited with status 3", "was killed by SIGSEGV".
std::string describe(const Ending& ending);

}  // namespace samegrind
