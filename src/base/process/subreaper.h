#pragma once

#include <sys/types.h>

#include <set>
#include <string>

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

}  // namespace samegrind
