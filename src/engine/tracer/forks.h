// A start that serves forks. Its program is held at the end of start-up, and each run is a copy of
// it, one after the other. If start-up does anything that a copy would lack or share with the next,
// the tracer just ends, and samegrind makes each run a start of its own.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "engine/tracer/googletest.h"
#include "engine/tracer/run.h"

namespace samegrind::tracer {

class HeldStart {
 public:
  /// For a run that is held. It does not return if a fork of that would be wrong.
  explicit HeldStart(TracedRun& start);

  /// Waits to be asked for a run, and gives its first process, which is stopped. 0 if there are no
  /// more.
  pid_t next();

 private:
  void check_descriptors();
  /// Each request has the run's folder, its case's name, and its arguments.
  pid_t fork(const std::vector<std::string>& request);
  void give_streams(const Task& child, const std::string& folder) const;
  void give_arguments(const Task& child, const std::vector<std::string>& request) const;

  const TracedRun& start_;
  const Task& task_;
  const user_regs_struct stopped_;
  /// The link through which the profiler and the tracer name their files.
  std::string link_;
  std::string cwd_;
  std::set<std::string> said_;
  /// Those that the profiler has for its log, among the program's own.
  std::vector<uint64_t> logs_;
  /// glibc's list of robust locks, with its size.
  uint64_t locks_ = 0;
  size_t size_of_locks_ = 0;
  std::optional<GoogleTests> tests_;
};

}  // namespace samegrind::tracer
