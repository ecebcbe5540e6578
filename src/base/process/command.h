#pragma once

#include <sys/types.h>

#include <chrono>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <utility>

#include "base/ending.h"
#include "base/text.h"

namespace samegrind {

struct Fixture;
struct Fork;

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
  /// Commands that have one of these in common never run at once.
  Strings lanes;
  /// The executor sets this up before the command starts.
  std::shared_ptr<const Fixture> fixture;
  /// Its name, if it is a step of a fixture. It then runs alone, and may start or stop a server.
  std::string step_name;
  /// With this, it is not started but forked. If that cannot be, it ends as `not_started`.
  std::shared_ptr<const Fork> fork;

  bool operator==(const Command&) const = default;
};

/// The commands that come before and after those that need it, each in their order.
struct Fixture {
  std::vector<Command> set_up;
  std::vector<Command> clean_up;
  /// A command uses it up, so the next one needs it anew.
  bool lasts_one_run = false;

  bool operator==(const Fixture&) const = default;
};

/// A server is a command that has a socket as descriptor 3. For each request that comes there, it
/// gives its own parent a new child that leads a process group, and answers with that `pid_t`, or
/// with 0 to decline.
struct Fork {
  /// Any server with this key will do.
  std::string key;
  /// Gives a new server's command, with its files in a folder that it is to make.
  std::function<Command(const std::string& folder)> server;
  std::string request;
  /// For the answer, which may have to wait for a server to start.
  std::chrono::milliseconds timeout;
};

/// Runs helper commands, such as a probe. The folders that need them lie above the executor.
class CommandRunner {
 public:
  virtual ~CommandRunner() = default;
  /// Waits for all the commands, and gives their endings in the same order. Throws a machine error
  /// if they were cancelled, since they then say nothing.
  virtual std::vector<Ending> run_all(const std::vector<Command>& commands) = 0;
};

}  // namespace samegrind
