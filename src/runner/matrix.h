#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "model/report.h"
#include "runner/plan.h"

namespace samegrind {

struct MatrixOptions {
  Selection selection;
  unsigned jobs = 1;
  std::string out;
  /// Told what is going on, in a few words.
  std::function<void(std::string_view)> progress;
  /// Finishes the report and gives the text of `report.json`, while the results folder is locked.
  std::function<std::string(Report&)> finish;
};

/// From a suite to its report: finds the profiler, verifies the settings and runs the graph.
Report run_matrix(Suite suite, const MatrixOptions& options);

}  // namespace samegrind
