#include "engine/tracer/timers.h"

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

#include "engine/tracer/clock.h"

namespace samegrind::tracer {
namespace {

std::string path_of_own(int fd) {
  return "/proc/" + std::to_string(getpid()) + "/fd/" + std::to_string(fd);
}

/// Takes the count that the program has not read yet.
uint64_t take_count(int pipe) {
  uint64_t count = 0;
  const int reader = open(path_of_own(pipe).c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC);
  if (read(reader, &count, sizeof count) < 0) count = 0;
  close(reader);
  return count;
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

itimerval in_microseconds(const itimerspec& state) {
  return {timeval_of(nanoseconds_of(state.it_interval)),
          timeval_of(nanoseconds_of(state.it_value) + microsecond - 1)};
}

}  // namespace

Timers::Timer& Timers::make(const Key& key) { return timers_[key] = {.serial = ++made_}; }

Timers::Timer& Timers::interval_timer(const Call& call, int which) {
  const Key key(call.process.pid, Kind::interval, which);
  Timer& timer = timers_.contains(key) ? timers_.at(key) : make(key);
  timer.event.sigev_signo = std::array{SIGALRM, SIGVTALRM, SIGPROF}.at(static_cast<size_t>(which));
  timer.counts_work = which != ITIMER_REAL;
  return timer;
}

Timers::Timer* Timers::timer_of(const Call& call) {
  Key key(call.process.pid, Kind::posix, call.int_argument(0));
  if (call.number() == SYS_timerfd_settime || call.number() == SYS_timerfd_gettime) {
    struct stat status {};
    stat(call.task.path_of("fd/" + std::to_string(call.int_argument(0))).c_str(), &status);
    key = {0, Kind::descriptor, status.st_ino};
  }
  return timers_.contains(key) ? &timers_.at(key) : nullptr;
}

itimerspec Timers::state_of(const Timer& timer) const {
  return {timespec_of(timer.period),
          timespec_of(timer.due ? std::max<int64_t>(*timer.due - elapsed_.time, 1) : 0)};
}

void Timers::set(Timer& timer, const itimerspec& value, bool is_point) {
  timer.period = nanoseconds_of(value.it_interval);
  timer.due = is_point ? elapsed_at(steering_, value.it_value)
                       : elapsed_.time + nanoseconds_of(value.it_value);
  if (nanoseconds_of(value.it_value) <= 0) timer.due.reset();
  if (timer.pipe >= 0) take_count(timer.pipe);
}

void Timers::set_interval_timer(Call& call) {
  if (call.argument(0) > ITIMER_PROF) return;
  Timer& timer = interval_timer(call, call.int_argument(0));
  const itimerval before = in_microseconds(state_of(timer));
  if (call.number() == SYS_getitimer) return call.answer_with(call.argument(1), bytes_of(before));
  const itimerval value = call.task.get<itimerval>(call.argument(1)).value_or(itimerval{});
  const auto precise = [](const timeval& time) {
    return timespec{time.tv_sec, time.tv_usec * microsecond};
  };
  set(timer, {precise(value.it_interval), precise(value.it_value)}, false);
  call.answer_with(call.argument(2), call.argument(2) != 0 ? bytes_of(before) : "");
}

void Timers::set_timer(Call& call) {
  Timer* timer = timer_of(call);
  if (timer == nullptr) return;
  const itimerspec before = state_of(*timer);
  if (call.number() == SYS_timer_gettime || call.number() == SYS_timerfd_gettime)
    return call.answer_with(call.argument(1), bytes_of(before));
  const std::optional<itimerspec> value = call.task.get<itimerspec>(call.argument(2));
  if (!value) return;
  set(*timer, *value, (call.int_argument(1) & TIMER_ABSTIME) != 0);
  call.answer_with(call.argument(3), call.argument(3) != 0 ? bytes_of(before) : "");
}

/// The kernel makes one too, which gives it a number and is never set.
void Timers::create_timer(Call& call) {
  const sigevent event =
      call.task.get<sigevent>(call.argument(1)).value_or(sigevent{.sigev_signo = SIGALRM});
  const int clock = call.int_argument(0);
  call.on_return([=, this, &task = call.task, id = call.argument(2)](int64_t& result) {
    if (result != 0) return;
    Timer& timer = make({task.process->pid, Kind::posix, task.get<int>(id).value_or(0)});
    timer.event = event;
    timer.counts_work =
        clock < 0 || clock == CLOCK_PROCESS_CPUTIME_ID || clock == CLOCK_THREAD_CPUTIME_ID;
  });
}

/// A pipe that holds at most one count reads as a timer does. Unlike that, the tracer can open it.
void Timers::create_descriptor(Call& call) {
  std::erase_if(timers_, [](const auto& entry) {
    const int pipe = entry.second.pipe;
    return pipe >= 0 && !has_reader(pipe) && close(pipe) == 0;
  });
  std::array<int, 2> ends{};
  struct stat status {};
  if (pipe2(ends.data(), O_CLOEXEC) != 0 || fstat(ends[1], &status) != 0)
    return call.answer(-EMFILE);
  make({0, Kind::descriptor, status.st_ino}).pipe = ends[1];
  // Its flags are those of `open`.
  call.replace(SYS_open, {0, call.argument(1) & (O_NONBLOCK | O_CLOEXEC)});
  call.set_path(0, path_of_own(ends[0]));
  call.on_return([reader = ends[0]](int64_t& /*result*/) { close(reader); });
}

/// It has at most one signal on its way.
void Timers::signal_posix(pid_t process, Timer& timer, int64_t times) {
  if (!is_pending(process, timer.event)) {
    for (auto& [key, other] : timers_) {
      if (std::get<pid_t>(key) == process && other.event.sigev_signo == timer.event.sigev_signo)
        other.is_queued = false;
    }
  }
  timer.overrun = timer.is_queued ? timer.overrun + times : times - 1;
  if (!std::exchange(timer.is_queued, true)) send_signal(process, timer.event);
}

void Timers::add_rules(Rules& rules) {
  rules.push_back({SYS_timer_getoverrun, [this](Call& call) {
                     if (const Timer* timer = timer_of(call)) call.answer(timer->overrun);
                   }});
  rules.push_back({SYS_alarm, [this](Call& call) {
                     Timer& timer = interval_timer(call, ITIMER_REAL);
                     const int64_t left = nanoseconds_of(state_of(timer).it_value);
                     set(timer, {{}, {static_cast<uint32_t>(call.argument(0))}}, false);
                     call.answer(left == 0 ? 0
                                           : std::max<int64_t>((left + second / 2) / second, 1));
                   }});
  for (const long number : {SYS_setitimer, SYS_getitimer})
    rules.push_back({number, [this](Call& call) { set_interval_timer(call); }});
  for (const long number :
       {SYS_timer_settime, SYS_timer_gettime, SYS_timerfd_settime, SYS_timerfd_gettime})
    rules.push_back({number, [this](Call& call) { set_timer(call); }});
  rules.push_back({SYS_timer_create, [this](Call& call) { create_timer(call); }});
  rules.push_back({SYS_timer_delete, [this](Call& call) {
                     timers_.erase({call.process.pid, Kind::posix, call.int_argument(0)});
                   }});
  rules.push_back({SYS_timerfd_create, [this](Call& call) { create_descriptor(call); }});
}

std::optional<int64_t> Timers::next(bool while_all_sleep) const {
  std::optional<int64_t> first;
  for (const auto& [key, timer] : timers_) {
    if (timer.due && !(while_all_sleep && timer.counts_work))
      first = std::min(first.value_or(INT64_MAX), *timer.due);
  }
  return first;
}

bool Timers::set_off_due() {
  std::map<uint64_t, Key> due;
  for (const auto& [key, timer] : timers_) {
    if (timer.due && *timer.due <= elapsed_.time) due[timer.serial] = key;
  }
  if (due.empty()) return false;
  // One at a time, so that what it wakes has come to rest before the next.
  const Key key = due.begin()->second;
  Timer& timer = timers_.at(key);
  const int64_t times =
      timer.period == 0 ? 1 : 1 + (elapsed_.time - timer.due.value()) / timer.period;
  timer.due =
      timer.period == 0 ? std::nullopt : std::optional(timer.due.value() + times * timer.period);
  if (std::get<Kind>(key) == Kind::interval) {
    kill(std::get<pid_t>(key), timer.event.sigev_signo);
  } else if (std::get<Kind>(key) == Kind::posix) {
    signal_posix(std::get<pid_t>(key), timer, times);
  } else if (const uint64_t count = take_count(timer.pipe) + static_cast<uint64_t>(times);
             write(timer.pipe, &count, sizeof count) < 0) {
    // The program has closed it.
    timer.due.reset();
  }
  return true;
}

void Timers::forget(pid_t process, bool has_ended) {
  std::erase_if(timers_, [&](const auto& entry) {
    return std::get<pid_t>(entry.first) == process &&
           (has_ended || std::get<Kind>(entry.first) == Kind::posix);
  });
}

}  // namespace samegrind::tracer
