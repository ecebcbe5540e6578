// Timers under the scheduler. The kernel never hears when they are set: the tracer sends their
// signals and makes their descriptors ready.

#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <utility>

#include "base/fd.h"
#include "engine/tracer/handlers.h"

namespace samegrind::tracer {
namespace {

using TimerKind = MadeUpTimer::Kind;

/// Takes the count that the program has not read yet.
uint64_t take_count(int pipe) {
  uint64_t count = 0;
  const Fd reader(open(path_of_own(pipe).c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC));
  return read(reader.get(), &count, sizeof count) < 0 ? 0 : count;
}

bool has_reader(int pipe) {
  pollfd state{pipe};
  return poll(&state, 1, 0) == 0;
}

bool is_pending(pid_t process, const sigevent& event) {
  const bool is_for_thread = event.sigev_notify == SIGEV_THREAD_ID;
  const Task receiver{is_for_thread ? event._sigev_un._tid : process};
  const uint64_t pending = receiver.field("status", is_for_thread ? "SigPnd:" : "ShdPnd:", 16);
  return (pending >> static_cast<unsigned>(event.sigev_signo - 1) % 64 & 1U) != 0;
}

void send_signal(pid_t process, const sigevent& event) {
  siginfo_t origin{};
  origin.si_signo = event.sigev_signo;
  origin.si_code = SI_TIMER;
  origin.si_value = event.sigev_value;
  if (event.sigev_notify == SIGEV_THREAD_ID) {
    syscall(SYS_rt_tgsigqueueinfo, process, event._sigev_un._tid, origin.si_signo, &origin);
  } else if (event.sigev_notify != SIGEV_NONE) {
    syscall(SYS_rt_sigqueueinfo, process, origin.si_signo, &origin);
  }
}

/// It has at most one signal on its way.
void signal_posix(TracedRun& run, pid_t process, MadeUpTimer& timer, int64_t times) {
  if (!is_pending(process, timer.event)) {
    for (auto& [key, other] : run.timers) {
      if (std::get<pid_t>(key) == process && other.event.sigev_signo == timer.event.sigev_signo)
        other.is_queued = false;
    }
  }
  timer.overrun = timer.is_queued ? timer.overrun + times : times - 1;
  if (!std::exchange(timer.is_queued, true)) send_signal(process, timer.event);
}

MadeUpTimer& make_timer(TracedRun& run, const MadeUpTimer::Key& key) {
  return run.timers[key] = {.serial = ++run.timers_made};
}

MadeUpTimer& interval_timer(const Call& call, int which) {
  const MadeUpTimer::Key key(call.process.pid, TimerKind::interval, which);
  MadeUpTimer& timer =
      call.run.timers.contains(key) ? call.run.timers.at(key) : make_timer(call.run, key);
  timer.event.sigev_signo = std::array{SIGALRM, SIGVTALRM, SIGPROF}.at(static_cast<size_t>(which));
  timer.counts_work = which != ITIMER_REAL;
  return timer;
}

/// The POSIX timer or the descriptor that the call names; null if it is none of ours.
MadeUpTimer* timer_of(const Call& call, TimerKind kind) {
  MadeUpTimer::Key key(call.process.pid, kind, call.int_argument(0));
  if (kind == TimerKind::descriptor) {
    struct stat status {};
    stat(call.task.path_of_descriptor(call.int_argument(0)).c_str(), &status);
    key = {0, kind, status.st_ino};
  }
  return call.run.timers.contains(key) ? &call.run.timers.at(key) : nullptr;
}

itimerspec state_of(const Call& call, const MadeUpTimer& timer) {
  return {timespec_of(timer.period),
          timespec_of(timer.due ? std::max<int64_t>(*timer.due - call.run.elapsed->time, 1) : 0)};
}

itimerval in_microseconds(const itimerspec& state) {
  return {timeval_of(nanoseconds_of(state.it_interval)),
          timeval_of(nanoseconds_of(state.it_value) + microsecond - 1)};
}

/// Returns the state that it had.
itimerspec arm(const Call& call, MadeUpTimer& timer, const itimerspec& value, bool is_point) {
  const itimerspec before = state_of(call, timer);
  timer.period = nanoseconds_of(value.it_interval);
  timer.due = is_point ? elapsed_at(call.steering, *call.process.elapsed, value.it_value)
                       : call.run.elapsed->time + nanoseconds_of(value.it_value);
  if (nanoseconds_of(value.it_value) <= 0) timer.due.reset();
  if (timer.pipe >= 0) take_count(timer.pipe);
  return before;
}

void get_timer(Call& call, TimerKind kind) {
  if (const MadeUpTimer* timer = timer_of(call, kind))
    call.answer_with(call.argument(1), bytes_of(state_of(call, *timer)));
}

void set_timer(Call& call, TimerKind kind) {
  MadeUpTimer* timer = timer_of(call, kind);
  const std::optional<itimerspec> value = call.get<itimerspec>(2);
  if (timer == nullptr || !value) return;
  const bool is_point = (call.int_argument(1) & TIMER_ABSTIME) != 0;
  call.answer_if_asked(3, bytes_of(arm(call, *timer, *value, is_point)));
}

}  // namespace

void set_alarm(Call& call) {
  const itimerspec value{{}, {static_cast<uint32_t>(call.argument(0))}};
  const int64_t left =
      nanoseconds_of(arm(call, interval_timer(call, ITIMER_REAL), value, false).it_value);
  call.answer(left == 0 ? 0 : std::max<int64_t>((left + second / 2) / second, 1));
}

void get_interval_timer(Call& call) {
  if (call.argument(0) > ITIMER_PROF) return;
  const itimerspec state = state_of(call, interval_timer(call, call.int_argument(0)));
  call.answer_with(call.argument(1), bytes_of(in_microseconds(state)));
}

void set_interval_timer(Call& call) {
  if (call.argument(0) > ITIMER_PROF) return;
  const auto [period, left] = call.get<itimerval>(1).value_or(itimerval{});
  const itimerspec value{{period.tv_sec, period.tv_usec * microsecond},
                         {left.tv_sec, left.tv_usec * microsecond}};
  const itimerspec before = arm(call, interval_timer(call, call.int_argument(0)), value, false);
  call.answer_if_asked(2, bytes_of(in_microseconds(before)));
}

/// The kernel makes one too, which gives it a number and is never set.
void create_posix_timer(Call& call) {
  const sigevent event = call.get<sigevent>(1).value_or(sigevent{.sigev_signo = SIGALRM});
  const int clock = call.int_argument(0);
  call.on_return([=, &run = call.run, &task = call.task, id = call.argument(2)](int64_t& result) {
    if (result != 0) return;
    MadeUpTimer& timer =
        make_timer(run, {task.process->pid, TimerKind::posix, task.get<int>(id).value_or(0)});
    timer.event = event;
    timer.counts_work =
        clock < 0 || clock == CLOCK_PROCESS_CPUTIME_ID || clock == CLOCK_THREAD_CPUTIME_ID;
  });
}

void get_posix_timer(Call& call) { get_timer(call, TimerKind::posix); }

void set_posix_timer(Call& call) { set_timer(call, TimerKind::posix); }

void get_overrun(Call& call) {
  if (const MadeUpTimer* timer = timer_of(call, TimerKind::posix)) call.answer(timer->overrun);
}

void delete_posix_timer(Call& call) {
  call.run.timers.erase({call.process.pid, TimerKind::posix, call.int_argument(0)});
}

/// A pipe that holds at most one count reads as a timer does. Unlike that, the tracer can open it.
void create_timer_descriptor(Call& call) {
  std::erase_if(call.run.timers, [](const auto& entry) {
    const int pipe = entry.second.pipe;
    return pipe >= 0 && !has_reader(pipe) && close(pipe) == 0;
  });
  std::array<int, 2> ends{};
  struct stat status {};
  if (pipe2(ends.data(), O_CLOEXEC) != 0 || fstat(ends[1], &status) != 0)
    return call.answer(-EMFILE);
  make_timer(call.run, {0, TimerKind::descriptor, status.st_ino}).pipe = ends[1];
  // Its flags are those of `open`.
  call.replace(SYS_open, {0, call.argument(1) & (O_NONBLOCK | O_CLOEXEC)});
  call.set_path(0, path_of_own(ends[0]));
  call.on_return([reader = ends[0]](int64_t& /*result*/) { close(reader); });
}

void get_timer_descriptor(Call& call) { get_timer(call, TimerKind::descriptor); }

void set_timer_descriptor(Call& call) { set_timer(call, TimerKind::descriptor); }

std::optional<int64_t> next_timer(const TracedRun& run, bool while_all_sleep) {
  std::optional<int64_t> first;
  for (const auto& [key, timer] : run.timers) {
    if (timer.due && !(while_all_sleep && timer.counts_work))
      first = std::min(first.value_or(INT64_MAX), *timer.due);
  }
  return first;
}

bool set_off_due_timer(TracedRun& run) {
  const int64_t now = run.elapsed->time;
  std::map<uint64_t, MadeUpTimer::Key> due;
  for (const auto& [key, timer] : run.timers) {
    if (timer.due && *timer.due <= now) due[timer.serial] = key;
  }
  if (due.empty()) return false;
  // One at a time, so that what it wakes has come to rest before the next.
  const auto [process, kind, number] = due.begin()->second;
  MadeUpTimer& timer = run.timers.at(due.begin()->second);
  const int64_t times = timer.period == 0 ? 1 : 1 + (now - timer.due.value()) / timer.period;
  timer.due =
      timer.period == 0 ? std::nullopt : std::optional(timer.due.value() + times * timer.period);
  if (kind == TimerKind::interval) {
    kill(process, timer.event.sigev_signo);
  } else if (kind == TimerKind::posix) {
    signal_posix(run, process, timer, times);
  } else if (const uint64_t count = take_count(timer.pipe) + static_cast<uint64_t>(times);
             write(timer.pipe, &count, sizeof count) < 0) {
    // The program has closed it.
    timer.due.reset();
  }
  return true;
}

void forget_timers(TracedRun& run, pid_t process, bool has_ended) {
  std::erase_if(run.timers, [&](const auto& entry) {
    return std::get<pid_t>(entry.first) == process &&
           (has_ended || std::get<TimerKind>(entry.first) == TimerKind::posix);
  });
}

}  // namespace samegrind::tracer
