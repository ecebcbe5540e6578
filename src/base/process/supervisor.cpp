#include "base/process/supervisor.h"

#include <fmt/format.h>
#include <poll.h>
#include <sys/eventfd.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <deque>
#include <list>
#include <memory>
#include <mutex>
#include <thread>

#include "base/error.h"
#include "base/phrases.h"
#include "base/process/child.h"
#include "base/process/guard.h"
#include "base/process/interrupt.h"
#include "base/process/subreaper.h"

namespace samegrind {

class Supervisor::Loop {
 public:
  explicit Loop(unsigned most_running)
      : most_running_(most_running), wake_(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)) {
    if (!wake_) throw machine_error("cannot create an event descriptor: " + system_message());
    thread_ = std::thread([this] { run(); });
  }
  Loop(const Loop&) = delete;
  Loop& operator=(const Loop&) = delete;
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
        if (!ending) return false;
        running.done(*ending);
        return true;
      });
      while (std::optional<Waiting> next = take_next()) start(std::move(*next));
      if (closing && running_.empty()) return;
      sleep();
    }
  }

  std::optional<Waiting> take_next() {
    const std::lock_guard lock(mutex_);
    if (waiting_.empty() || (running_.size() >= most_running_ && !cancelled_)) return std::nullopt;
    const auto first = std::find_if(waiting_.begin(), waiting_.end(), [&](const Waiting& waiting) {
      const Strings& lanes = waiting.command.lanes;
      const auto is_in_the_way = [&](const Running& running) {
        return std::find_first_of(lanes.begin(), lanes.end(), running.lanes.begin(),
                                  running.lanes.end()) != lanes.end();
      };
      return cancelled_ || std::none_of(running_.begin(), running_.end(), is_in_the_way);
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
