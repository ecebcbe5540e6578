// The suite that `init` writes, for a file in the current folder, and how it finds what to write.
#pragma once

#include <functional>
#include <string>
#include <utility>
#include <vector>

#include "base/process/command.h"
#include "engine/executor.h"
#include "model/report.h"
#include "model/suite.h"

namespace samegrind {

struct Starter {
  Strings command;
  GoldenLevel level = GoldenLevel::total;
  /// The paths of the project's libraries.
  Strings own;
  std::vector<Strings> build;
  Strings workload;
  /// Empty for `auto`.
  std::vector<Setting> settings;
  int exit_code = 0;
  Sources pins;
  bool compare_output = true;
  /// No pin makes it repeat.
  bool stays_flaky = false;

  /// The name of its harness.
  std::string cases;
  /// CMake's build folder, in the place of a command.
  std::string ctest;
  /// What fails as the suite is written: tests of CTest, and cases by their program and name.
  Strings failing_tests;
  std::vector<std::pair<std::string, std::string>> failing_cases;

  [[nodiscard]] bool has_many() const { return !cases.empty() || !ctest.empty(); }
};

std::string starter_suite(const Starter& starter);

/// How the project in the current folder seems to build this file; empty if nothing tells.
std::vector<Strings> guess_build(const std::string& file, CommandRunner& runner);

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
