// Keeps any descendant from outliving this process, however that ends.
#pragma once

#include <sys/resource.h>
#include <sys/types.h>

#include <set>
#include <string>

#include "base/fd.h"

namespace samegrind {

/// Adopts every orphaned descendant while it lives, and kills those that are left at its end, so
/// that a daemon cannot escape by leaving its process group. Children that this process had before,
/// such as a shell's `> >(tee log)`, are spared.
class Subreaper {
 public:
  Subreaper();
  Subreaper(const Subreaper&) = delete;
  Subreaper& operator=(const Subreaper&) = delete;
  ~Subreaper();

 private:
  std::set<pid_t> spared_;
};

/// Kills a descendant if its command line holds the text, and waits for it if it was adopted.
/// Returns whether it did.
bool kill_if_named(pid_t pid, const std::string& text);

/// A process that kills all that this one starts from now on, if this one dies without having ended
/// them, as by SIGKILL. They would otherwise run on without a time-out, and write into a resumed
/// run's folders.
class Guard {
 public:
  /// Throws a machine error if it cannot be started.
  Guard();
  ~Guard();

 private:
  Fd channel_;
  pid_t pid_ = 0;
  rlimit usual_{};
};

}  // namespace samegrind
