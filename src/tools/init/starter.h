// The suite that `init` writes, for a file in the current folder.
#pragma once

#include <string>
#include <utility>
#include <vector>

#include "model/suite.h"

namespace samegrind {

struct Starter {
  Strings command;
  GoldenLevel level = GoldenLevel::total;
  /// The paths of the project's libraries.
  Strings own;
  std::vector<Strings> build;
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

}  // namespace samegrind
