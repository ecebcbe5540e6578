#pragma once

#include <csignal>
#include <map>
#include <tuple>

#include "engine/tracer/call.h"
#include "engine/tracer/steering.h"

namespace samegrind::tracer {

/// Alarms, interval timers, POSIX timers and timer descriptors, on the made-up clock. The kernel
/// never hears when they are set: the tracer sends their signals and makes their descriptors ready.
class Timers {
 public:
  Timers(const Steering& steering, const Elapsed& elapsed)
      : steering_(steering), elapsed_(elapsed) {}

  /// They refer to this.
  void add_rules(Rules& rules);
  /// When the next goes off. One that counts a process's own time does not while all tasks sleep.
  [[nodiscard]] std::optional<int64_t> next(bool while_all_sleep) const;
  /// Returns whether any was due.
  bool set_off_due();
  /// For a process that has ended, or has called `exec`.
  void forget(pid_t process, bool has_ended);

 private:
  enum class Kind { interval, posix, descriptor };
  /// With the process, if it belongs to one, and its number there.
  using Key = std::tuple<pid_t, Kind, uint64_t>;

  struct Timer {
    std::optional<int64_t> due;
    int64_t period = 0;
    sigevent event{};
    bool counts_work = false;
    /// For a POSIX timer: whether its last signal may not have been taken yet, and how often it has
    /// gone off besides.
    bool is_queued = false;
    int64_t overrun = 0;
    /// A descriptor is a pipe, of which this is our end.
    int pipe = -1;
    /// The order in which they were made, since ids are not the same in every run.
    uint64_t serial = 0;
  };

  Timer& make(const Key& key);
  Timer& interval_timer(const Call& call, int which);
  /// Of a call that names a POSIX timer or a descriptor; null if it is none of ours.
  Timer* timer_of(const Call& call);
  [[nodiscard]] itimerspec state_of(const Timer& timer) const;
  void set(Timer& timer, const itimerspec& value, bool is_point);
  void set_interval_timer(Call& call);
  void set_timer(Call& call);
  void create_timer(Call& call);
  void create_descriptor(Call& call);
  void signal_posix(pid_t process, Timer& timer, int64_t times);

  const Steering& steering_;
  const Elapsed& elapsed_;
  std::map<Key, Timer> timers_;
  uint64_t made_ = 0;
};

}  // namespace samegrind::tracer
