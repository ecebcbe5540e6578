#include "base/process/child.h"

#include <sys/syscall.h>
#include <sys/wait.h>

#include <algorithm>
#include <csignal>

namespace samegrind {
namespace {

constexpr std::chrono::seconds grace_period(2);
/// For what has no pidfd: the rest of a group, or any child where the system call is denied.
constexpr std::chrono::milliseconds polling_interval(5);

/// None where it would take the descriptors that the analysis needs.
Fd open_pidfd(pid_t pid) {
  Fd fd(static_cast<int>(syscall(SYS_pidfd_open, pid, 0)));
  return fd.get() < sysconf(_SC_OPEN_MAX) / 2 ? std::move(fd) : Fd();
}

}  // namespace

Child::Child(pid_t pid, const Command& command)
    : pid_(pid),
      pidfd_(open_pidfd(pid)),
      deadline_(Clock::now() + command.timeout),
      is_fixture_step_(!command.step_name.empty()) {}

std::optional<Ending> Child::advance() {
  if (!reap()) return ending_;
  if (Clock::now() >= deadline_) {
    if (!ending_) ending_ = Ending{Ending::Kind::timed_out, 0, pid_};
    ending_->left_processes = leader_gone_;
    escalate();
  }
  return std::nullopt;
}

void Child::cancel() {
  ending_ = Ending{Ending::Kind::cancelled, 0, pid_};
  if (!terminated_) escalate();
}

Child::Clock::time_point Child::next_deadline() const {
  return pidfd_ ? deadline_ : std::min(deadline_, Clock::now() + polling_interval);
}

void Child::escalate() {
  const int signal = terminated_ ? SIGKILL : SIGTERM;
  kill(-pid_, signal);
  // The leader may have moved to another group.
  if (!leader_gone_ && getpgid(pid_) != pid_) kill(pid_, signal);
  terminated_ = true;
  deadline_ = Clock::now() + grace_period;
}

bool Child::reap() {
  int status = 0;
  if (!leader_gone_) {
    // A clean-up may wait for a server to be gone, and that is an orphan for this process to reap.
    pid_t ended = 0;
    do {
      ended = waitpid(is_fixture_step_ ? -1 : pid_, &status, WNOHANG);
    } while (ended > 0 && ended != pid_);
    if (ended == 0) return true;
    leader_gone_ = true;
    pidfd_ = Fd();
    if (!ending_) {
      ending_ = WIFSIGNALED(status) ? Ending{Ending::Kind::signalled, WTERMSIG(status), pid_}
                                    : Ending{Ending::Kind::exited, WEXITSTATUS(status), pid_};
      ending_->duration = Clock::now() - started_;
      deadline_ = Clock::now() + grace_period;
    }
  }
  if (is_fixture_step_ && !terminated_) return false;
  // This process is a subreaper, so the leader's orphans are its children now.
  pid_t reaped = 0;
  do {
    reaped = waitpid(-pid_, &status, WNOHANG);
  } while (reaped > 0);
  return reaped == 0;
}

}  // namespace samegrind
