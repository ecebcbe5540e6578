#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "matrix/conclusion.h"
#include "measure/executor.h"
#include "model/baseline.h"
#include "model/report.h"

namespace samegrind {

struct MatrixOptions {
  Selection selection;
  /// How to run a part of it again.
  Invocation invocation;

  std::string out;
  bool resume = false;
  /// Told what is going on, in a few words, and what is worth a line of its own.
  std::function<void(std::string_view)> progress;
  std::function<void(std::string_view)> remark;
  JsonRenderer json_of;
  /// Gives what `selection.baseline` stands for, before the first run; null if there is none.
  std::function<Baseline(const Plan&, const Profiler&)> baseline;
  /// Measures these cells of a commit in these ways, and puts them into its baseline.
  std::function<void(const CellSampling&, Baseline&)> extend_baseline;
  /// For such a commit's own runs: those ways.
  CellSampling other_side;
};

/// From a suite to its report: finds the profiler, verifies the settings runs and judges the plan.
Report run_matrix(Suite suite, const MatrixOptions& options, Executor& executor);

}  // namespace samegrind
