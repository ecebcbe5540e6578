// A wait lasts as long in real time as the made-up clock has to run. If it times out, it moves that
// clock to its deadline. Under the scheduler it has no end in real time: the scheduler interrupts
// it, and it is made again with no time left, so that the kernel itself fills in the result.

#include <linux/futex.h>

#include <algorithm>
#include <cerrno>
#include <climits>
#include <utility>

#include "engine/tracer/handlers.h"

namespace samegrind::tracer {
namespace {

using TimeForm = SystemCall::Timeout::Form;

/// The real clock on which the time-out is a point; nothing if it is a duration.
std::optional<clockid_t> clock_of_deadline(const Call& call, TimeForm form) {
  if (form == TimeForm::deadline) return CLOCK_REALTIME;
  if (form == TimeForm::by_flags && (call.int_argument(1) & TIMER_ABSTIME) != 0)
    return call.int_argument(0);
  const int operation = call.int_argument(1) & FUTEX_CMD_MASK;
  if (form != TimeForm::by_operation || operation == FUTEX_WAIT) return std::nullopt;
  return operation == FUTEX_LOCK_PI || (call.int_argument(1) & FUTEX_CLOCK_REALTIME) != 0
             ? CLOCK_REALTIME
             : CLOCK_MONOTONIC;
}

bool is_futex_wait(int operation) {
  return operation == FUTEX_WAIT || operation == FUTEX_WAIT_BITSET || operation == FUTEX_LOCK_PI ||
         operation == FUTEX_LOCK_PI2 || operation == FUTEX_WAIT_REQUEUE_PI;
}

/// Nothing if it has none, or one that the kernel will refuse.
std::optional<timespec> timeout_of(const Call& call, const SystemCall::Timeout& timed) {
  if (timed.form == TimeForm::by_operation && !is_futex_wait(call.int_argument(1) & FUTEX_CMD_MASK))
    return std::nullopt;
  std::optional<timespec> time;
  if (timed.form == TimeForm::in_milliseconds) {
    time = timespec_of(call.int_argument(timed.index) * millisecond);
  } else if (call.argument(timed.index) != 0) {
    time = call.get<timespec>(timed.index);
  }
  if (time && timed.form == TimeForm::in_timeval)
    *time = {time->tv_sec + time->tv_nsec / (second / microsecond),
             time->tv_nsec % (second / microsecond) * microsecond};
  if (time && (time->tv_sec < 0 || time->tv_nsec < 0 || time->tv_nsec >= second)) time.reset();
  return time;
}

std::string stored_as(TimeForm form, int64_t time) {
  return form == TimeForm::in_timeval ? std::string(bytes_of(timeval_of(time)))
                                      : std::string(bytes_of(timespec_of(time)));
}

void set_timeout(Call& call, const SystemCall::Timeout& timed, int64_t duration) {
  if (const std::optional<clockid_t> clock = clock_of_deadline(call, timed.form)) {
    timespec now{};
    clock_gettime(*clock, &now);
    duration += nanoseconds_of(now);
  }
  const int64_t milliseconds =
      std::min<int64_t>((duration + millisecond - 1) / millisecond, INT_MAX);
  call.set_argument(timed.index, timed.form == TimeForm::in_milliseconds
                                     ? static_cast<uint64_t>(milliseconds)
                                     : call.place(stored_as(timed.form, duration)));
}

int64_t time_left(const Task& task) {
  return std::max<int64_t>(task.deadline.value_or(0) - task.process->elapsed->time, 0);
}

}  // namespace

void begin_wait(Call& call) {
  const Steering& steering = call.steering;
  const SystemCall::Timeout& timed = call.row.timeout.value();
  const std::optional<timespec> timeout = timeout_of(call, timed);
  Task& task = call.task;
  const bool is_point = clock_of_deadline(call, timed.form).has_value();
  if (!timeout) return;
  task.call->is_brief = !is_point && !task.deadline && nanoseconds_of(*timeout) == 0;
  if (task.call->is_brief) return;
  if (!task.deadline)
    task.deadline = is_point ? elapsed_at(steering, *task.process->elapsed, *timeout)
                             : call.process.elapsed->time + nanoseconds_of(*timeout);
  const uint64_t rest = timed.rest && !is_point ? call.argument(*timed.rest) : 0;
  task.call->is_brief = time_left(task) == 0;
  constexpr int64_t no_end = 1'000'000 * second;
  set_timeout(
      call, timed,
      steering.pins(VARY_THREAD_SCHEDULE) && !task.call->is_brief ? no_end : time_left(task));
  call.on_return([&task, &timed, rest](int64_t& result) {
    if (result == timed.timed_out) task.process->elapsed->time += time_left(task);
    const bool is_interrupted =
        result == -EINTR || (result <= restart_first && result >= restart_last);
    task.call->again = std::exchange(task.is_due, false) && is_interrupted;
    if (rest != 0 && (is_interrupted || timed.rest == timed.index))
      task.write(rest, stored_as(timed.form, time_left(task)));
    // The kernel's own way to go on with a sleep would not pass the filter.
    if (result == restart_last) result = restart_unless_handled;
    if (!is_interrupted) task.deadline.reset();
  });
}

/// A timer does not move the clock, but it does go off after as long as was meant.
void set_real_timer(Call& call) {
  std::optional<itimerspec> timer = call.get<itimerspec>(2);
  if ((call.int_argument(1) & TIMER_ABSTIME) == 0 || !timer || nanoseconds_of(timer->it_value) <= 0)
    return;
  timer->it_value = timespec_of(
      std::max<int64_t>(elapsed_at(call.steering, *call.process.elapsed, timer->it_value) -
                            call.process.elapsed->time,
                        1));
  call.set_argument(1, 0);
  call.set_argument(2, call.place(bytes_of(*timer)));
}

void claim_idle_time(Call& call) {
  Elapsed& elapsed = *call.run.elapsed;
  const int64_t claimed = std::exchange(elapsed.claimed, elapsed.imaginary.idle);
  call.answer(elapsed.imaginary.idle - std::max(claimed, call.task.at_call.idle));
}

// The kernel drops a signal that is ignored, unless its task is traced. Most waits go on after it
// by themselves, but `epoll_wait` and a few others would fail with EINTR.
void keep_wait_through(Task& task, int signal) {
  user_regs_struct registers = task.registers();
  const bool has_failed = static_cast<int64_t>(registers.orig_rax) >= 0 &&
                          static_cast<int64_t>(registers.rax) == -EINTR;
  if (!has_failed && !task.deadline) return;
  if ((task.field("status", "SigCgt:", 16) >> static_cast<unsigned>(signal - 1) & 1U) != 0)
    return task.deadline.reset();
  if (!has_failed) return;
  registers.rax = static_cast<uint64_t>(restart_unless_handled);
  task.set_registers(registers);
}

}  // namespace samegrind::tracer
