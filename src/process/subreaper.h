#pragma once

#include <sys/types.h>

#include <set>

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

}  // namespace samegrind
