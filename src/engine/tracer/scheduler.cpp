#include "engine/tracer/scheduler.h"

#include <linux/futex.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <chrono>
#include <utility>

#include "engine/tracer/clock.h"
#include "engine/tracer/deadlock.h"
#include "model/tracer_log.h"

namespace samegrind::tracer {
namespace {

/// Less than the 100,000 basic blocks of a time slice take under the profiler, so that no
/// watchdog goes off that would not without the pin.
constexpr int64_t time_of_a_slice = millisecond;
constexpr int64_t time_of_an_idle_call = 10 * microsecond;

/// Returns true, and early, if a task changes or has done so since the last pause.
bool pause_for(int64_t nanoseconds) {
  sigset_t change;
  sigemptyset(&change);
  sigaddset(&change, SIGCHLD);
  const timespec time = timespec_of(nanoseconds);
  return sigtimedwait(&change, nullptr, &time) == SIGCHLD;
}

bool is_in(const Task& task, std::initializer_list<long> numbers) {
  return task.call &&
         std::find(numbers.begin(), numbers.end(), task.call->number()) != numbers.end();
}

/// For a task at the return of a call: whether that only found that there is nothing to do yet.
bool was_idle(const Task& task) {
  const auto result = static_cast<int64_t>(task.registers().rax);
  return result == -EAGAIN || result == -ETIMEDOUT ||
         (result == 0 &&
          is_in(task, {SYS_sched_yield, SYS_nanosleep, SYS_clock_nanosleep, SYS_wait4, SYS_waitid,
                       SYS_poll, SYS_ppoll, SYS_select, SYS_pselect6, SYS_epoll_wait,
                       SYS_epoll_pwait, SYS_epoll_pwait2}));
}

/// A guess, on which only the speed depends.
bool is_likely_to_return(const Task& task) {
  if (!task.call) return false;
  if (is_in(task, {SYS_futex})) {
    const int operation = static_cast<int>(task.call->registers.rsi) & FUTEX_CMD_MASK;
    return operation == FUTEX_WAKE || operation == FUTEX_WAKE_BITSET;
  }
  return !task.call->is_programs || task.call->is_brief ||
         is_in(task, {SYS_sched_yield, SYS_openat, SYS_close}) ||
         Scheduler::harmless_calls().contains(task.call->number());
}

bool is_asleep(const Task& task, char state) {
  if (task.call && task.call->is_brief) return false;
  const bool looks_so = state == 'S' || (state == 't' && task.is_suspended) ||
                        (state == 'D' && task.call && task.call->is_vfork);
  // The kernel sets the state before it looks whether it need sleep at all. This file waits for
  // that.
  return looks_so && !task.file("syscall").starts_with("running") && task.state() == state;
}

}  // namespace

Scheduler::Scheduler(const Steering& steering, Tasks& tasks, Elapsed& elapsed)
    : steering_(steering),
      tasks_(tasks),
      elapsed_(elapsed),
      timers_(steering, elapsed),
      order_{tasks.begin()->first},
      first_(order_[0]),
      current_(first_) {}

void Scheduler::add_rules(Rules& rules) {
  timers_.add_rules(rules);
  outside_.add_rules(rules);
}

const std::set<long>& Scheduler::harmless_calls() {
  // clang-format off
  static const std::set<long> numbers = {
      SYS_rt_sigprocmask, SYS_rt_sigaction, SYS_rt_sigreturn, SYS_sigaltstack, SYS_pread64, SYS_lseek, SYS_mmap,
      SYS_munmap, SYS_mprotect, SYS_mremap, SYS_madvise, SYS_brk, SYS_stat, SYS_fstat, SYS_lstat, SYS_newfstatat,
      SYS_statx, SYS_access, SYS_readlink, SYS_getdents64, SYS_getcwd, SYS_getpid, SYS_getppid, SYS_gettid, SYS_getuid,
      SYS_geteuid, SYS_getgid, SYS_getegid, SYS_prlimit64, SYS_set_robust_list, SYS_set_tid_address, SYS_arch_prctl};
  // clang-format on
  return numbers;
}

void Scheduler::on_new_task(pid_t tid) { order_.push_back(tid); }

void Scheduler::on_end(const Task& task) {
  if (task.tid == task.process->pid) timers_.forget(task.tid, true);
  const auto place = std::find(order_.begin(), order_.end(), task.tid);
  // The turn passes to the one after it.
  if (current_ == task.tid) {
    current_ = place == order_.begin() ? order_.back() : *(place - 1);
    has_current_ended_ = true;
  }
  order_.erase(place);
}

/// Returns whether any task has changed.
bool Scheduler::collect(bool blocking) {
  bool found = false;
  int status = 0;
  for (pid_t tid = 0;
       (tid = waitpid(-1, &status, __WALL | (blocking && !found ? 0 : WNOHANG))) > 0;) {
    held_[tid] = status;
    has_any_died_ = has_any_died_ || !WIFSTOPPED(status);
    found = true;
    if (blocking) break;
  }
  return found;
}

/// Waits until the task has stopped or sleeps. Returns whether it was not at rest at first.
bool Scheduler::await_rest(const Task& task, bool may_be_dying) {
  bool has_moved = false;
  for (int64_t pause = 20 * microsecond;; pause = std::min(pause * 5 / 4, millisecond)) {
    const auto held = held_.find(task.tid);
    if (held != held_.end() && (!may_be_dying || !WIFSTOPPED(held->second))) return has_moved;
    const char state = task.state();
    // The first thread's end is only reported after that of all the others.
    if (state == 'Z') return collect(false) || has_moved;
    if (held != held_.end() ? state == 't' : is_asleep(task, state)) return has_moved;
    has_moved = true;
    if (!collect(false)) pause_for(pause);
  }
}

/// While something waits for the clock. A loop that only polls does little work, and so the longer
/// it lasts, the faster the clock goes.
void Scheduler::count_time(const Task& task, bool is_slice) {
  if (is_slice) {
    elapsed_.time += time_of_a_slice;
    if (idlers_.erase(task.tid) == 0) idle_calls_ = 0;
  } else if (task.call->is_programs && held_.contains(task.tid) && was_idle(task)) {
    constexpr int64_t calls_a_step = 500;
    elapsed_.time += time_of_an_idle_call * (1 + idle_calls_++ / calls_a_step);
    idlers_.insert(task.tid);
  } else if (task.call->is_programs) {
    idle_calls_ = 0;
  }
}

/// Lets the task that was resumed last come to its next stop, or to sleep.
Scheduler::Reach Scheduler::finish_step(Task& task) {
  if (task.process->runs_freely) {
    is_turn_over_ = true;
    return Reach::none;
  }
  if (!task.call && !task.is_suspended) {
    while (!held_.contains(task.tid) && collect(true)) {
    }
    const auto held = held_.find(task.tid);
    return held != held_.end() && held->second >> 16 == PTRACE_EVENT_SECCOMP ? Reach::none
                                                                             : Reach::all;
  }
  // Most calls return at once, which spares the look into /proc.
  const int64_t patience = is_likely_to_return(task) ? millisecond : 20 * microsecond;
  do {
    collect(false);
  } while (!held_.contains(task.tid) && pause_for(patience));
  await_rest(task, false);
  if (task.is_suspended) return Reach::all;
  if (harmless_calls().contains(task.call->number())) return Reach::none;

  // The profiler looks for signals after each time slice. How many other calls it makes for itself
  // follows the size of its files, so those must not end a turn.
  const bool is_slice = is_in(task, {SYS_rt_sigtimedwait}) && !task.call->is_programs;
  if (elapsed_.is_awaited) count_time(task, is_slice);
  is_turn_over_ = task.call->is_programs || is_slice || is_in(task, {SYS_futex, SYS_sched_yield});
  if (const std::string awaited = held_.contains(task.tid) ? "" : outside_.awaited_by(task);
      !awaited.empty())
    steering_.say(tracer_log::note, "it waited for " + awaited +
                                        ", which `thread-schedule` cannot hold still; such a wait "
                                        "takes real time, and the counts may vary");
  if (is_in(task, {SYS_rt_sigtimedwait, SYS_sched_yield, SYS_nanosleep, SYS_clock_nanosleep}))
    return Reach::none;
  if (is_in(task, {SYS_futex})) return Reach::sleepers;
  return is_in(task, {SYS_kill, SYS_tkill, SYS_tgkill, SYS_rt_sigqueueinfo, SYS_rt_tgsigqueueinfo,
                      SYS_pidfd_send_signal, SYS_exit, SYS_exit_group, SYS_execve, SYS_execveat,
                      SYS_clone, SYS_clone3, SYS_fork, SYS_vfork})
             ? Reach::all
             : Reach::descriptors;
}

/// A wake-up is complete when the waker's call returns. But the sleeper may wake a third before it
/// sleeps again, as the writer to a full pipe does, so then it takes two quiet rounds.
void Scheduler::settle(Reach reach) {
  for (int quiet_rounds = 0, needed = 1; quiet_rounds < needed;) {
    if (std::exchange(has_any_died_, false)) reach = Reach::all;
    if (reach == Reach::none) return;
    ++quiet_rounds;
    size_t busy_sleepers = 0;
    for (const pid_t tid : order_) {
      const Task& task = tasks_.at(tid);
      const bool only_signals_wake = is_in(task, {SYS_nanosleep, SYS_clock_nanosleep});
      const bool is_on_futex = is_in(task, {SYS_futex});
      const bool is_in_reach =
          reach == Reach::all || (!only_signals_wake && is_on_futex == (reach == Reach::sleepers));
      if (task.process->runs_freely || !is_in_reach) continue;
      if (await_rest(task, reach == Reach::all) || has_any_died_) quiet_rounds = 0;
      if (!held_.contains(tid) && !is_on_futex && !only_signals_wake) ++busy_sleepers;
    }
    needed = busy_sleepers > 1 ? 2 : 1;
    if (reach == Reach::sleepers && !has_any_died_) return;
  }
}

std::optional<int64_t> Scheduler::next_deadline(bool while_all_sleep) const {
  std::optional<int64_t> first = timers_.next(while_all_sleep);
  for (const auto& [tid, task] : tasks_) {
    if (task.deadline && !held_.contains(tid))
      first = std::min(first.value_or(INT64_MAX), *task.deadline);
  }
  return first;
}

void Scheduler::end_due_waits() {
  while (timers_.set_off_due()) settle(Reach::all);
  for (const pid_t tid : order_) {
    Task& task = tasks_.at(tid);
    if (!task.deadline || *task.deadline > elapsed_.time || held_.contains(tid)) continue;
    task.is_due = true;
    ptrace(PTRACE_INTERRUPT, tid, 0, 0);
    while (!held_.contains(tid) && collect(true)) {
    }
  }
}

/// While no task can run.
void Scheduler::pass_time() {
  const std::optional<int64_t> deadline = next_deadline(true);
  // What outlives the first process is left over, and is to be found so, as without the pin.
  const bool waits_outside =
      !tasks_.contains(first_) || std::any_of(tasks_.begin(), tasks_.end(), [&](const auto& entry) {
        return !outside_.awaited_by(entry.second).empty();
      });
  if (!waits_outside && !deadline) {
    // One that is being killed from outside is no deadlock.
    settle(Reach::all);
    if (held_.empty()) end_in_deadlock(steering_, tasks_);
  } else if (!deadline) {
    collect(true);
  } else {
    const auto start = std::chrono::steady_clock::now();
    const int64_t asked = *deadline - elapsed_.time;
    int64_t waited = 0;
    for (; waits_outside && waited < asked && !collect(false);) {
      pause_for(asked - waited);
      waited = std::chrono::nanoseconds(std::chrono::steady_clock::now() - start).count();
    }
    // An answer that comes in time takes none, so that its speed does not show.
    if (held_.empty()) elapsed_.time = std::max(elapsed_.time, *deadline);
  }
  if (!held_.empty()) settle(Reach::all);
}

std::optional<pid_t> Scheduler::choose() {
  if (!is_turn_over_ && held_.contains(current_)) return current_;
  std::vector<pid_t> ready = order_;
  std::rotate(ready.begin(), std::find(ready.begin(), ready.end(), current_) + 1, ready.end());
  std::erase_if(ready, [&](pid_t tid) { return !held_.contains(tid); });
  if (ready.empty()) return std::nullopt;
  if (steering_.schedule == 0 || ready.size() == 1) return ready[0];
  // Seeds also differ in how long they stay with one task.
  const uint64_t drawn = mix(mix(steering_.schedule) + choices_++);
  const uint64_t patience = std::array{16U, 1U, 4U, 2U}.at(steering_.schedule % 4);
  return ready.back() == current_ && drawn % patience != 0 ? current_
                                                           : ready[(drawn >> 32U) % ready.size()];
}

std::optional<TaskChange> Scheduler::next() {
  const bool has_ended = std::exchange(has_current_ended_, false);
  is_turn_over_ = has_ended;
  if (order_.empty()) return std::nullopt;
  settle(has_ended ? Reach::none : finish_step(tasks_.at(current_)));
  while (true) {
    end_due_waits();
    if (const std::optional<pid_t> tid = choose()) {
      elapsed_.is_awaited = next_deadline(false).has_value();
      current_ = *tid;
      return TaskChange{current_, held_.extract(current_).mapped()};
    }
    pass_time();
  }
}

}  // namespace samegrind::tracer
