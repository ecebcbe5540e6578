#include "base/process/subreaper.h"

#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

#include "base/error.h"
#include "base/files.h"

namespace samegrind {
namespace {

std::set<pid_t> current_children() {
  std::set<pid_t> children;
  siginfo_t any{};
  if (waitid(P_ALL, 0, &any, WEXITED | WNOHANG | WNOWAIT) != 0) return children;
  const std::string self = std::to_string(getpid());
  for (const std::string& name : list_folder("/proc")) {
    const std::optional<uint64_t> pid = parse_number(name);
    if (!pid) continue;
    try {
      // "pid (name) state parent ...", where the name may hold anything.
      const std::string stat = read_file(join_path(join_path("/proc", name), "stat"));
      const Strings fields = split(stat.substr(stat.rfind(')') + 1), " ");
      if (fields.size() > 1 && fields[1] == self) children.insert(static_cast<pid_t>(*pid));
    } catch (const Error&) {
      continue;  // It has ended meanwhile.
    }
  }
  return children;
}

}  // namespace

bool kill_if_named(pid_t pid, const std::string& text) {
  try {
    if (!contains(read_file("/proc/" + std::to_string(pid) + "/cmdline"), text)) return false;
  } catch (const Error&) {
    return false;
  }
  if (kill(pid, SIGKILL) == 0) waitpid(pid, nullptr, 0);
  return true;
}

Subreaper::Subreaper() : spared_(current_children()) {
  // An inherited SIG_IGN would discard every exit status.
  std::signal(SIGCHLD, SIG_DFL);
  prctl(PR_SET_CHILD_SUBREAPER, 1);
}

Subreaper::~Subreaper() {
  // Each death may hand over further orphans.
  for (bool found = true; found;) {
    found = false;
    for (const pid_t pid : current_children()) {
      if (spared_.contains(pid) || kill(pid, SIGKILL) != 0) continue;
      waitpid(pid, nullptr, 0);
      found = true;
    }
  }
  prctl(PR_SET_CHILD_SUBREAPER, 0);
}

}  // namespace samegrind
