#pragma once

#include <chrono>
#include <optional>

#include "base/fd.h"
#include "base/process/command.h"

namespace samegrind {

/// A started command and its process group, until the last member is gone.
///
/// A group that must end gets SIGTERM first, because Callgrind still writes its profile then, and
/// SIGKILL after a grace period. Members that outlive the leader get the same period to finish.
/// Those of a fixture's step are left running, since the tests may need them.
class Child {
 public:
  using Clock = std::chrono::steady_clock;

  Child(pid_t pid, const Command& command);

  /// Reaps and signals as is due. Returns the ending once the whole group is gone.
  std::optional<Ending> advance();

  /// For time in which nothing ran.
  void postpone(Clock::duration time) { deadline_ += time; }

  /// Ends the group early.
  void cancel();

  /// Readable when the leader has ended; -1 when there is nothing to wait on.
  [[nodiscard]] int fd() const { return pidfd_.get(); }

  /// When `advance` is due even if `fd` stays quiet.
  [[nodiscard]] Clock::time_point next_deadline() const;

 private:
  void escalate();
  /// Returns whether any member of the group is left.
  bool reap();

  pid_t pid_;
  Fd pidfd_;
  Clock::time_point deadline_;
  bool is_fixture_step_;
  bool terminated_ = false;
  bool leader_gone_ = false;
  std::optional<Ending> ending_;
  Clock::time_point started_ = Clock::now();
};

}  // namespace samegrind
