#pragma once

#include <set>
#include <string>

#include "engine/tracer/call.h"

namespace samegrind::tracer {

/// Tells the waits that only the run itself can end from those that something else might.
class OutsideWorld {
 public:
  /// It notes what this process has inherited.
  OutsideWorld();

  /// They refer to this.
  void add_rules(Rules& rules);
  /// For a sleeping task: what it may be waiting for out there, as in "a socket"; or nothing.
  [[nodiscard]] std::string awaited_by(const Task& task) const;

 private:
  [[nodiscard]] std::string behind(const Task& task, const std::string& descriptor) const;

  /// Both as /proc names them.
  std::set<std::string> inherited_;
  std::set<std::string> socket_pairs_;
};

}  // namespace samegrind::tracer
