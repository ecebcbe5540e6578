#pragma once

#include <array>
#include <functional>
#include <string>
#include <string_view>

#include "engine/executor.h"
#include "model/progress.h"
#include "model/suite.h"
#include "suite/selection.h"
#include "tools/compare/comparison.h"

namespace samegrind {

struct ComparePlan {
  /// Base, then head.
  std::array<std::string, 2> profilers;
  Selection selection;

  std::string out;
  /// Timed rounds; 0 for no timing.
  unsigned rounds = 0;
  ShowProgress progress;
  /// Gives the text of `report.json`, while the results folder is locked.
  std::function<std::string(const Comparison&)> finish;
};

/// Runs the suite's matrix under two profilers.
Comparison compare_profilers(const Suite& suite, const ComparePlan& plan, Executor& executor);

}  // namespace samegrind
