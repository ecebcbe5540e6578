#include "base/process/supervisor.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <poll.h>
#include <spawn.h>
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
#include "base/process/interrupt.h"
#include "base/process/subreaper.h"

namespace samegrind {
namespace {

std::vector<char*> null_terminated(Strings& strings) {
  std::vector<char*> pointers;
  for (std::string& text : strings) pointers.push_back(text.data());
  pointers.push_back(nullptr);
  return pointers;
}

/// Starts the command as the leader of a new process group. Returns 0, or an `errno`.
int spawn(const Command& command, pid_t& pid) {
  Strings words = command.words;
  Strings environment = command.environment;
  const std::vector<char*> argv = null_terminated(words);
  const std::vector<char*> envp = null_terminated(environment);

  constexpr int create = O_WRONLY | O_CREAT | O_TRUNC;
  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  posix_spawn_file_actions_addopen(&files, STDIN_FILENO, command.stdin_path.c_str(), O_RDONLY, 0);
  posix_spawn_file_actions_addopen(&files, STDOUT_FILENO, command.stdout_path.c_str(), create,
                                   0666);
  if (command.stderr_path == command.stdout_path) {
    posix_spawn_file_actions_adddup2(&files, STDOUT_FILENO, STDERR_FILENO);
  } else {
    posix_spawn_file_actions_addopen(&files, STDERR_FILENO, command.stderr_path.c_str(), create,
                                     0666);
  }
  posix_spawn_file_actions_addclosefrom_np(&files, STDERR_FILENO + 1);
  if (const auto& extra = command.extra_input) {
    posix_spawn_file_actions_addopen(&files, extra->first, extra->second.c_str(), O_RDONLY, 0);
  }
  posix_spawn_file_actions_addchdir_np(&files, command.cwd.c_str());

  sigset_t none;
  sigset_t all;
  sigemptyset(&none);
  sigfillset(&all);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setsigmask(&attributes, &none);
  posix_spawnattr_setsigdefault(&attributes, &all);
  posix_spawnattr_setpgroup(&attributes, 0);
  posix_spawnattr_setflags(&attributes,
                           POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);

  const int error = posix_spawn(&pid, argv[0], &files, &attributes, argv.data(), envp.data());
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&files);
  return error;
}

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
      : most_running_(most_running), wake_(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)) {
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

 private:
  struct Waiting {
    Command command;
    Done done;
  };
  struct Running {
    Child child;
    Done done;
    Strings lanes;
  };

  void run() {
    while (true) {
      const bool closing = closing_;
      if (!cancelled_ && (closing || cancel_wanted_ || interrupt_signal() != 0)) {
        cancelled_ = true;
        for (Running& running : running_) running.child.cancel();
      }
      running_.remove_if([](Running& running) {
        const std::optional<Ending> ending = running.child.advance();
        if (ending) running.done(*ending);
        return ending.has_value();
      });
      while (std::optional<Waiting> next = take_next()) start(std::move(*next));
      if (closing && running_.empty()) return;
      sleep();
    }
  }

  std::optional<Waiting> take_next() {
    const std::lock_guard lock(mutex_);
    if (running_.size() >= most_running_ && !cancelled_) return std::nullopt;
    const auto first = std::ranges::find_if(waiting_, [&](const Waiting& waiting) {
      const auto is_in_the_way = [&](const Running& running) {
        return std::ranges::find_first_of(running.lanes, waiting.command.lanes) !=
               running.lanes.end();
      };
      return cancelled_ || std::ranges::none_of(running_, is_in_the_way);
    });
    if (first == waiting_.end()) return std::nullopt;
    Waiting next = std::move(*first);
    waiting_.erase(first);
    return next;
  }

  void start(Waiting next) {
    pid_t pid = 0;
    if (cancelled_) {
      next.done({Ending::Kind::cancelled});
    } else if (const int error = spawn(next.command, pid); error != 0) {
      next.done({Ending::Kind::not_started, error});
    } else {
      running_.push_back({Child(pid, next.command), std::move(next.done), next.command.lanes});
    }
  }

  void sleep() {
    std::vector<pollfd> fds = {{wake_.get(), POLLIN, 0}};
    if (!cancelled_) fds.push_back({interrupt_fd(), POLLIN, 0});
    const auto now = Child::Clock::now();
    // Only by waking up often can it tell that it has been suspended, and for how long.
    constexpr std::chrono::milliseconds heartbeat(100);
    auto deadline = running_.empty() ? now + std::chrono::hours(1) : now + heartbeat;
    for (const Running& running : running_) {
      fds.push_back({running.child.fd(), POLLIN, 0});
      deadline = std::min(deadline, running.child.next_deadline());
    }
    const auto wait = std::chrono::ceil<std::chrono::milliseconds>(std::max(deadline, now) - now);
    poll(fds.data(), fds.size(), static_cast<int>(wait.count()));
    // A scheduler suspends all the processes of a job, and that time is not the program's.
    const auto woken = Child::Clock::now();
    const auto overslept = woken - std::exchange(last_woken_, woken) - wait;
    for (Running& running : running_) {
      if (overslept > heartbeat) running.child.postpone(overslept);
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
  std::atomic<bool> closing_ = false;
  std::mutex mutex_;
  std::deque<Waiting> waiting_;
  // Only the supervisor's thread touches these three.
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

void Supervisor::cancel() { loop_->cancel(); }

}  // namespace samegrind
