#pragma once

#include <sys/types.h>

#include "base/fd.h"

namespace samegrind {

/// The most that may run at a time.
constexpr unsigned most_children = 4096;

/// A process that kills the children's groups if this one dies without having ended them, as by
/// SIGKILL. They would otherwise run on without a time-out, and write into a resumed run's folders.
class Guard {
 public:
  /// Throws a machine error if it cannot be started.
  Guard();
  Guard(const Guard&) = delete;
  Guard& operator=(const Guard&) = delete;
  ~Guard();

  void watch(pid_t group) const { tell(group); }
  void release(pid_t group) const { tell(-group); }

 private:
  void tell(pid_t message) const;

  Fd channel_;
  pid_t pid_ = 0;
};

}  // namespace samegrind
