#include "process/guard.h"

#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <algorithm>
#include <array>
#include <csignal>

#include "base/error.h"
#include "base/phrases.h"

namespace samegrind {
namespace {

/// It is forked from a process with threads, so it makes nothing but system calls.
[[noreturn]] void stand_guard(int channel) {
  // What ends the parent by its name or its group must spare this one.
  prctl(PR_SET_NAME, "run-guard");
  setsid();
  sigset_t all;
  sigfillset(&all);
  sigprocmask(SIG_SETMASK, &all, nullptr);
  dup2(channel, STDIN_FILENO);
  closefrom(STDOUT_FILENO);

  std::array<pid_t, most_children> groups{};
  for (pid_t message = 0; recv(STDIN_FILENO, &message, sizeof message, 0) == sizeof message;) {
    auto* place = std::find(groups.begin(), groups.end(), message > 0 ? 0 : -message);
    if (place != groups.end()) *place = std::max(message, 0);
  }
  for (const pid_t group : groups) {
    if (group > 0) kill(-group, SIGKILL);
  }
  _exit(0);
}

}  // namespace

Guard::Guard() {
  std::array<int, 2> ends = {-1, -1};
  const bool connected = socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends.data()) == 0;
  channel_ = Fd(ends[0]);
  const Fd theirs(ends[1]);
  pid_ = connected ? fork() : -1;
  if (pid_ < 0) throw machine_error("cannot start a process: " + system_message());
  if (pid_ == 0) stand_guard(theirs.get());
}

Guard::~Guard() {
  shutdown(channel_.get(), SHUT_RDWR);
  waitpid(pid_, nullptr, 0);
}

void Guard::tell(pid_t message) const {
  send(channel_.get(), &message, sizeof message, MSG_NOSIGNAL);
}

}  // namespace samegrind
