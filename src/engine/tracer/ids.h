// The pin `pid`: the program sees made-up ids, and the kernel and the profiler real ones.
#pragma once

#include <csignal>
#include <map>

#include "engine/tracer/call.h"
#include "engine/tracer/steering.h"

namespace samegrind::tracer {

class Ids {
 public:
  Ids(const Steering& steering, pid_t first_process, pid_t its_parent);

  /// Gives a new task the id that follows from its number.
  void add(pid_t real, uint64_t number);
  /// For a task that is about to be given a signal: the id of its sender.
  void translate_signal(const Task& task) const;
  /// They refer to this.
  void add_rules(Rules& rules) const;

 private:
  /// Both leave an id alone that is not of the run. A negative one names a process group.
  [[nodiscard]] int64_t made_up(int64_t id) const;
  [[nodiscard]] int64_t real(int64_t id) const;
  [[nodiscard]] bool translate(siginfo_t& origin) const;
  void translate_path(Call& call, size_t argument) const;

  const Steering& steering_;
  int64_t first_;
  std::map<int64_t, int64_t> made_up_;
  std::map<int64_t, int64_t> real_;
};

}  // namespace samegrind::tracer
