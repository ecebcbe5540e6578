#pragma once

#include <sys/types.h>

#include <chrono>
#include <optional>
#include <string>
#include <utility>

#include "base/ending.h"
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
  /// Commands that have the same one never run at once, unless it is empty.
  std::string lane;
};

/// Runs helper commands, such as a probe. The folders that need them lie above the executor.
class CommandRunner {
 public:
  virtual ~CommandRunner() = default;
  /// Waits for all the commands, and gives their endings in the same order. Throws a machine error
  /// if they were cancelled, since they then say nothing.
  virtual std::vector<Ending> run_all(const std::vector<Command>& commands) = 0;
};

/// Starts the command as the leader of a new process group. Returns 0, or an `errno`.
int spawn(const Command& command, pid_t& pid);

}  // namespace samegrind
