#pragma once

#include <functional>
#include <memory>

#include "base/process/command.h"

namespace samegrind {

/// The most that may run at a time.
constexpr unsigned most_children = 4096;

/// Runs commands, a bounded number at a time, on one thread of its own, so that nothing else ever
/// blocks on a child. No process that it started outlives it. A process has one at a time.
class Supervisor {
 public:
  /// Called exactly once for each command, on the supervisor's thread. It must not throw or block.
  using Done = std::function<void(const Ending&)>;

  explicit Supervisor(unsigned most_running);
  ~Supervisor();

  /// Commands start in the order in which they are submitted, but for one whose lanes are taken.
  void submit(Command command, Done done);

  /// Frees the memory of the processes that commands were forked from.
  void end_idle_servers();

  /// Ends all commands, present and future, as `cancelled`. An interrupt does the same.
  void cancel();

 private:
  class Loop;
  std::unique_ptr<Loop> loop_;
};

}  // namespace samegrind
