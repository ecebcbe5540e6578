#pragma once

#include <map>

#include "engine/tracer/call.h"
#include "engine/tracer/filter.h"
#include "engine/tracer/ids.h"
#include "engine/tracer/scheduler.h"
#include "engine/tracer/steering.h"

namespace samegrind::tracer {

/// Follows one process and all its descendants, and answers each of their stops.
class Tracer {
 public:
  Tracer(const Steering& steering, pid_t first_process, pid_t its_parent);
  Tracer(const Tracer&) = delete;
  Tracer& operator=(const Tracer&) = delete;

  [[nodiscard]] Filter filter() const;
  /// Returns 0, or an `errno`.
  [[nodiscard]] int attach() const;
  /// Until the last task has ended.
  void follow();

 private:
  void on_change(pid_t tid, int status);
  void on_call(Task& task);
  void on_new_task(Task& parent, int event);
  void on_exec(Task& task);
  void on_end(pid_t tid);
  /// Returns the signal that the task is to get, or 0.
  int on_signal(Task& task, int signal);
  void resume(Task& task, int signal = 0);

  const Steering& steering_;
  Ids ids_;
  std::multimap<long, Rule> rules_;
  Tasks tasks_;
  /// That of the first process, and under the scheduler of all.
  std::shared_ptr<Elapsed> elapsed_;
  std::optional<Scheduler> scheduler_;
  /// The first change of each new task that came before its parent's word of it.
  std::map<pid_t, int> early_;
};

}  // namespace samegrind::tracer
