#pragma once

#include <sys/types.h>

#include <chrono>
#include <optional>
#include <string>
#include <utility>

#include "base/text.h"

namespace samegrind {

/// Everything that a child gets. It inherits no variable, descriptor or signal handling.
struct Command {
  /// The first word is the path of the executable.
  Strings words;
  /// As `NAME=value`.
  Strings environment;
  std::string cwd = "/";
  std::string stdin_path = "/dev/null";
  std::string stdout_path = "/dev/null";
  std::string stderr_path = "/dev/null";
  std::chrono::milliseconds timeout = std::chrono::seconds(120);
  /// A further descriptor, and the file that it reads.
  std::optional<std::pair<int, std::string>> extra_input;
};

/// How a child ended.
struct Ending {
  enum class Kind { exited, signalled, timed_out, not_started, cancelled };

  Kind kind = Kind::exited;
  /// The exit status, the signal, or the `errno` that kept it from starting.
  int code = 0;
  pid_t pid = 0;
  /// It ended by itself, but left processes that had to be ended.
  bool left_processes = false;
  /// By the clock, until its leader ended by itself.
  std::chrono::duration<double> duration{};

  [[nodiscard]] bool exited_with(int status) const {
    return kind == Kind::exited && code == status;
  }
};

/// "exited with status 3", "was killed by SIGSEGV".
std::string describe(const Ending& ending);

/// Starts the command as the leader of a new process group. Returns 0, or an `errno`.
int spawn(const Command& command, pid_t& pid);

}  // namespace samegrind
