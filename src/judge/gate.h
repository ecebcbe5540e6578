#pragma once

#include <string>

#include "judge/conclusion.h"
#include "model/baseline.h"
#include "runs/base.h"
namespace samegrind {

struct MatrixOptions {
  Selection selection;
  /// How to run a part of it again.
  Invocation invocation;

  std::string out;
  bool resume = false;
  RunBounds bounds;
  Listener listener;
  JsonRenderer json_of = [](const Report&) { return "{}\n"; };
  /// What `selection.baseline` stands for: one of these, which both beat golden files.
  Base* base = nullptr;
  Baseline baseline;
};

/// From a suite to its report: finds its cases and the profiler, verifies the settings, measures
/// the checkout and any base, and judges them.
Report run_matrix(const Suite& suite, const MatrixOptions& options, Executor& executor);

}  // namespace samegrind
