// The suite that `init` writes, for a file in the current folder.
#pragma once

#include <string>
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
};

std::string starter_suite(const Starter& starter);

/// How the project in the current folder seems to build this executable; empty if nothing tells.
std::vector<Strings> guess_build(const std::string& executable);

}  // namespace samegrind
