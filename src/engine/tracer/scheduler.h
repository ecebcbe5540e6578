#pragma once

#include <map>
#include <optional>
#include <set>

#include "engine/tracer/call.h"
#include "engine/tracer/outside.h"
#include "engine/tracer/steering.h"
#include "engine/tracer/timers.h"

namespace samegrind::tracer {

/// A stop or an end, as `waitpid` gives it.
struct TaskChange {
  pid_t tid = 0;
  int status = 0;
};

/// The pin `thread-schedule`. The tracer resumes a task as soon as it has dealt with its stop; so
/// by holding stops back, this lets one task run at a time, in an order that nothing outside
/// decides.
class Scheduler {
 public:
  Scheduler(const Steering& steering, Tasks& tasks, Elapsed& elapsed);

  /// They refer to this.
  void add_rules(Rules& rules);
  /// The calls that can neither put a task to sleep nor wake one.
  static const std::set<long>& harmless_calls();

  void on_new_task(pid_t tid);
  void on_exec(const Task& task) { timers_.forget(task.process->pid, false); }
  void on_end(const Task& task);

  /// Waits until all that the last change led to has come to rest, and chooses the next. Nothing
  /// once all tasks have ended.
  std::optional<TaskChange> next();

 private:
  /// Whose rest a step may have disturbed.
  enum class Reach { none, descriptors, sleepers, all };

  bool collect(bool blocking);
  Reach finish_step(Task& task);
  void count_time(const Task& task, bool is_slice);
  bool await_rest(const Task& task, bool may_be_dying);
  void settle(Reach reach);
  [[nodiscard]] std::optional<int64_t> next_deadline(bool while_all_sleep) const;
  void end_due_waits();
  void pass_time();
  std::optional<pid_t> choose();

  const Steering& steering_;
  Tasks& tasks_;
  Elapsed& elapsed_;
  Timers timers_;
  OutsideWorld outside_;
  /// In the order of their birth.
  std::vector<pid_t> order_;
  /// The changes that have been held back.
  std::map<pid_t, int> held_;
  pid_t first_;
  pid_t current_ = 0;
  /// Whether the current task has come to a point at which another may go on.
  bool is_turn_over_ = false;
  bool has_current_ended_ = false;
  bool has_any_died_ = false;
  uint64_t choices_ = 0;
  /// Since any task last did something else than to ask whether it can go on.
  int64_t idle_calls_ = 0;
  /// The tasks that have made one since their last time slice ended.
  std::set<pid_t> idlers_;
};

}  // namespace samegrind::tracer
