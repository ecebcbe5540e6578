#include "base/process/subreaper.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstdlib>
#include <random>

#include "base/error.h"
#include "base/files.h"
#include "base/phrases.h"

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
    // "pid (name) state parent ...", where the name may hold anything. It may have ended meanwhile.
    const std::string stat = read_file_or_nothing("/proc/" + name + "/stat");
    const Strings fields = split(stat.substr(stat.rfind(')') + 1), " ");
    if (fields.size() > 1 && fields[1] == self) children.insert(static_cast<pid_t>(*pid));
  }
  return children;
}

// A daemon leaves its group and its session, and once its subreaper is dead nothing says whose it
// was. But every descendant inherits the resource limits, and Linux has long ignored the one on
// file locks. So that limit is set to a random number, which marks them without changing their
// environment or their descriptors.

/// Always of the same length, for a program that prints its limits.
rlim_t random_mark() {
  std::random_device source;
  return std::uniform_int_distribution<rlim_t>(RLIM_INFINITY / 4, RLIM_INFINITY / 2)(source);
}

bool kill_if_marked(pid_t pid, rlim_t mark) {
  rlimit limit{};
  if (pid <= 0 || prlimit(pid, RLIMIT_LOCKS, nullptr, &limit) != 0 || limit.rlim_cur != mark)
    return false;
  // Its zombie must not count again.
  limit.rlim_cur = 0;
  return kill(pid, SIGKILL) == 0 && prlimit(pid, RLIMIT_LOCKS, &limit, nullptr) == 0;
}

bool kill_marked(rlim_t mark) {
  const Fd processes(open("/proc", O_RDONLY | O_DIRECTORY));
  alignas(dirent64) std::array<char, 8192> entries{};
  bool found = false;
  for (ssize_t size = 0;
       (size = getdents64(processes.get(), entries.data(), entries.size())) > 0;) {
    for (const char* at = entries.data(); at < entries.data() + size;) {
      const auto* entry = reinterpret_cast<const dirent64*>(at);
      found |= kill_if_marked(static_cast<pid_t>(std::strtol(entry->d_name, nullptr, 10)), mark);
      at += entry->d_reclen;
    }
  }
  return found;
}

/// It is forked from a process with threads, so it allocates nothing.
[[noreturn]] void stand_guard(int channel, rlim_t mark) {
  // What ends the parent by its name or its group must spare this one.
  prctl(PR_SET_NAME, "run-guard");
  setsid();
  sigset_t all;
  sigfillset(&all);
  sigprocmask(SIG_SETMASK, &all, nullptr);
  dup2(channel, STDIN_FILENO);
  closefrom(STDOUT_FILENO);
  // Nothing is ever written, so this ends when the parent does.
  char byte = 0;
  for (bool more = read(STDIN_FILENO, &byte, 1) == 0; more;) more = kill_marked(mark);
  _exit(0);
}

}  // namespace

bool kill_if_named(pid_t pid, const std::string& text) {
  if (!contains(read_file_or_nothing("/proc/" + std::to_string(pid) + "/cmdline"), text))
    return false;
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

Guard::Guard() {
  const rlim_t mark = random_mark();
  std::array<int, 2> ends = {-1, -1};
  const bool connected = pipe2(ends.data(), O_CLOEXEC) == 0;
  const Fd theirs(ends[0]);
  channel_ = Fd(ends[1]);
  pid_ = connected ? fork() : -1;
  if (pid_ < 0) throw machine_error("cannot start a process: " + system_message());
  if (pid_ == 0) stand_guard(theirs.get(), mark);
  getrlimit(RLIMIT_LOCKS, &usual_);
  const rlimit marked{mark, usual_.rlim_max};
  setrlimit(RLIMIT_LOCKS, &marked);
}

Guard::~Guard() {
  setrlimit(RLIMIT_LOCKS, &usual_);
  kill(pid_, SIGKILL);
  waitpid(pid_, nullptr, 0);
}

}  // namespace samegrind
