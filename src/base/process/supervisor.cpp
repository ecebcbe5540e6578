#include "base/process/supervisor.h"

#include <fmt/format.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <csignal>
#include <deque>
#include <list>
#include <mutex>
#include <optional>
#include <thread>
#include <vector>

#include "base/error.h"
#include "base/fd.h"
#include "base/phrases.h"
#include "base/process/fork_servers.h"
#include "base/process/interrupt.h"
#include "base/process/spawn.h"
#include "base/process/subreaper.h"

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

/// A started command and its process group, until the last member is gone.
///
/// A group that must end gets SIGTERM first, because Callgrind still writes its profile then, and
/// SIGKILL after a grace period. Members that outlive the leader get the same period to finish.
/// Those of a fixture's step are left running, since the tests may need them.
class Child {
 public:
  using Clock = std::chrono::steady_clock;

  Child(pid_t pid, const Command& command)
      : pid_(pid),
        pidfd_(open_pidfd(pid)),
        deadline_(Clock::now() + command.timeout),
        is_fixture_step_(!command.step_name.empty()) {}

  /// Reaps and signals as is due. Returns the ending once the whole group is gone.
  std::optional<Ending> advance() {
    if (!reap()) return ending_;
    if (Clock::now() >= deadline_) {
      if (!ending_) ending_ = Ending{Ending::Kind::timed_out, 0, pid_};
      ending_->left_processes = leader_gone_;
      escalate();
    }
    return std::nullopt;
  }

  /// For time in which nothing ran.
  void postpone(Clock::duration time) { deadline_ += time; }

  /// Ends the group early.
  void cancel() {
    ending_ = Ending{Ending::Kind::cancelled, 0, pid_};
    if (!terminated_) escalate();
  }

  /// Readable when the leader has ended; -1 when there is nothing to wait on.
  [[nodiscard]] int fd() const { return pidfd_.get(); }

  /// When `advance` is due even if `fd` stays quiet.
  [[nodiscard]] Clock::time_point next_deadline() const {
    return pidfd_ ? deadline_ : std::min(deadline_, Clock::now() + polling_interval);
  }

 private:
  void escalate() {
    const int signal = terminated_ ? SIGKILL : SIGTERM;
    kill(-pid_, signal);
    // The leader may have moved to another group.
    if (!leader_gone_ && getpgid(pid_) != pid_) kill(pid_, signal);
    terminated_ = true;
    deadline_ = Clock::now() + grace_period;
  }

  /// Returns whether any member of the group is left.
  bool reap() {
    int status = 0;
    if (!leader_gone_) {
      // A clean-up may wait for a server to be gone, and that is an orphan for this process to
      // reap.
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

  pid_t pid_;
  Fd pidfd_;
  Clock::time_point deadline_;
  bool is_fixture_step_;
  bool terminated_ = false;
  bool leader_gone_ = false;
  std::optional<Ending> ending_;
  Clock::time_point started_ = Clock::now();
};

class Supervisor::Loop {
 public:
  explicit Loop(unsigned most_running)
      : most_running_(most_running),
        wake_(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)),
        // Two repeats of two sides take turns.
        servers_(std::max(4U, 2 * most_running)) {
    if (!wake_) throw machine_error("cannot create an event descriptor: " + system_message());
    thread_ = std::thread([this] { run(); });
  }
  ~Loop() {
    closing_ = true;
    cancel();
    thread_.join();
  }

  void submit(Command command, Done done) {
    const std::lock_guard lock(mutex_);
    waiting_.push_back({std::move(command), std::move(done)});
    eventfd_write(wake_.get(), 1);
  }

  void cancel() {
    cancel_wanted_ = true;
    eventfd_write(wake_.get(), 1);
  }

  void end_idle_servers() {
    ends_servers_ = true;
    eventfd_write(wake_.get(), 1);
  }

 private:
  struct Waiting {
    Command command;
    Done done;
  };
  struct Running : Waiting {
    /// Missing until its server has answered.
    std::optional<Child> child;
    std::unique_ptr<ForkServer> server;
    Child::Clock::time_point answer_by;
  };

  void run() {
    while (true) {
      const bool closing = closing_;
      if (!cancelled_ && (closing || cancel_wanted_ || interrupt_signal() != 0)) {
        cancelled_ = true;
        for (Running& running : running_) {
          if (running.child) running.child->cancel();
        }
      }
      if (ends_servers_.exchange(false)) servers_.end_idle();
      running_.remove_if([&](Running& running) { return advance(running); });
      while (std::optional<Waiting> next = take_next()) start(std::move(*next));
      if (closing && running_.empty()) return;
      sleep();
    }
  }

  /// Returns whether it is done with.
  bool advance(Running& running) {
    if (!running.child) return take_answer(running);
    std::optional<Ending> ending = running.child->advance();
    if (!ending) return false;
    if (running.server) {
      ending->server_folder = running.server->folder;
      servers_.release(std::move(running.server));
    }
    running.done(*ending);
    return true;
  }

  bool take_answer(Running& running) {
    const std::optional<pid_t> answer = cancelled_ ? std::nullopt : running.server->answer();
    if (!answer && !cancelled_ && Child::Clock::now() < running.answer_by) return false;
    const pid_t child = answer.value_or(-1);
    const bool had_answered = std::exchange(running.server->has_answered, true);
    if (child > 0) {
      running.child.emplace(child, running.command);
      return false;
    }
    if (child < 0 && (had_answered || cancelled_)) {
      // An earlier child may have taken it along, so another gets a try.
      submit(std::move(running.command), std::move(running.done));
      return true;
    }
    child == 0 ? servers_.release(std::move(running.server))
               : servers_.give_up(running.server->key);
    running.done({Ending::Kind::not_started, ENOTSUP});
    return true;
  }

  std::optional<Waiting> take_next() {
    const std::lock_guard lock(mutex_);
    if (running_.size() >= most_running_ && !cancelled_) return std::nullopt;
    const auto may_start = [&](const Waiting& waiting) {
      const auto is_in_the_way = [&](const Running& running) {
        return std::ranges::find_first_of(running.command.lanes, waiting.command.lanes) !=
               running.command.lanes.end();
      };
      return cancelled_ || std::ranges::none_of(running_, is_in_the_way);
    };
    // A second server for the same key costs a start and much memory, so others go first, also
    // those that are about to be submitted.
    auto first = std::ranges::find_if(waiting_, [&](const Waiting& waiting) {
      const Fork* fork = waiting.command.fork.get();
      const auto has_its_server = [&](const Running& running) {
        return running.server && running.server->key == fork->key;
      };
      return may_start(waiting) && (fork == nullptr || servers_.has_idle(fork->key) ||
                                    std::ranges::none_of(running_, has_its_server));
    });
    if (first == waiting_.end() && (cancelled_ || !servers_.has_one_between_requests()))
      first = std::ranges::find_if(waiting_, may_start);
    if (first == waiting_.end()) return std::nullopt;
    Waiting next = std::move(*first);
    waiting_.erase(first);
    return next;
  }

  void start(Waiting next) {
    // It may change what their start-up has read.
    if (!next.command.step_name.empty()) servers_.end_idle();
    if (cancelled_) return next.done({Ending::Kind::cancelled});
    Running running{std::move(next)};
    int error = ENOTSUP;
    if (const Fork* fork = running.command.fork.get()) {
      running.server = servers_.ask(*fork);
      running.answer_by = Child::Clock::now() + fork->timeout;
    } else if (pid_t pid = 0; (error = spawn(running.command, pid)) == 0) {
      running.child.emplace(pid, running.command);
    }
    if (!running.server && !running.child) return running.done({Ending::Kind::not_started, error});
    running_.push_back(std::move(running));
  }

  void sleep() {
    std::vector<pollfd> fds = {{wake_.get(), POLLIN, 0}};
    if (!cancelled_) fds.push_back({interrupt_fd(), POLLIN, 0});
    const auto now = Child::Clock::now();
    // Only by waking up often can it tell that it has been suspended, and for how long.
    constexpr std::chrono::milliseconds heartbeat(100);
    auto deadline = running_.empty() ? now + std::chrono::hours(1) : now + heartbeat;
    for (const Running& running : running_) {
      fds.push_back({running.child ? running.child->fd() : running.server->fd(), POLLIN, 0});
      if (running.child) deadline = std::min(deadline, running.child->next_deadline());
    }
    const auto wait = std::chrono::ceil<std::chrono::milliseconds>(std::max(deadline, now) - now);
    poll(fds.data(), fds.size(), static_cast<int>(wait.count()));
    // A scheduler suspends all the processes of a job, and that time is not the program's.
    const auto woken = Child::Clock::now();
    const auto overslept = woken - std::exchange(last_woken_, woken) - wait;
    for (Running& running : running_) {
      if (overslept <= heartbeat) break;
      running.answer_by += overslept;
      if (running.child) running.child->postpone(overslept);
    }
    eventfd_t ignored = 0;
    eventfd_read(wake_.get(), &ignored);
  }

  const unsigned most_running_;
  // Before the subreaper, which then spares it.
  const Guard guard_;
  const Subreaper subreaper_;
  const Fd wake_;
  std::atomic<bool> cancel_wanted_ = false;
  std::atomic<bool> ends_servers_ = false;
  std::atomic<bool> closing_ = false;
  std::mutex mutex_;
  std::deque<Waiting> waiting_;
  // Only the supervisor's thread touches these four.
  ForkServers servers_;
  Child::Clock::time_point last_woken_ = Child::Clock::now();
  std::list<Running> running_;
  bool cancelled_ = false;
  std::thread thread_;
};

Supervisor::Supervisor(unsigned most_running) {
  // Valgrind keeps a dozen for itself, and a program that lacks them would get the blame.
  constexpr long fewest_files = 32;
  if (const long limit = sysconf(_SC_OPEN_MAX); limit < fewest_files) {
    throw machine_error(
        fmt::format("the limit on open files is {}; raise it to {} at least, with `ulimit -n`",
                    limit, fewest_files));
  }
  loop_ = std::make_unique<Loop>(most_running);
}

Supervisor::~Supervisor() = default;

void Supervisor::submit(Command command, Done done) {
  loop_->submit(std::move(command), std::move(done));
}

void Supervisor::end_idle_servers() { loop_->end_idle_servers(); }

void Supervisor::cancel() { loop_->cancel(); }

}  // namespace samegrind
