#pragma once

#include <sys/resource.h>
#include <sys/types.h>

#include "base/fd.h"

namespace samegrind {

/// A process that kills all that this one starts from now on, if this one dies without having ended
/// them, as by SIGKILL. They would otherwise run on without a time-out, and write into a resumed
/// run's folders.
class Guard {
 public:
  /// Throws a machine error if it cannot be started.
  Guard();
  Guard(const Guard&) = delete;
  Guard& operator=(const Guard&) = delete;
  ~Guard();

 private:
  Fd channel_;
  pid_t pid_ = 0;
  rlimit usual_{};
};

}  // namespace samegrind
