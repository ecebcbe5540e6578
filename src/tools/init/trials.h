#pragma once

#include <functional>
#include <string>

#include "engine/executor.h"
#include "model/report.h"
#include "tools/init/starter.h"

namespace samegrind {

struct StarterTrials {
  /// What the user should know of the suite, a sentence each.
  Strings remarks;
  /// Of the last run, which records the golden file if it passes.
  Report report;
};

/// Runs the program until it is known what its suite needs in order to pass: an exit status, pins,
/// and the settings that matter. The suite file is written at each step.
StarterTrials try_starter(Starter& starter, Executor& executor,
                          const std::function<void(std::string_view)>& progress);

}  // namespace samegrind
