#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "model/report.h"
#include "runner/plan.h"

namespace samegrind {

struct MatrixOptions {
  Selection selection;
  /// How to run a part of it again.
  Invocation invocation;
  unsigned jobs = 1;
  std::string out;
  bool resume = false;
  /// Told what is going on, in a few words, and what is worth a line of its own.
  std::function<void(std::string_view)> progress;
  std::function<void(std::string_view)> remark;
};

/// From a suite to its report: finds the profiler, verifies the settings and runs the graph.
Report run_matrix(Suite suite, const MatrixOptions& options);

}  // namespace samegrind
