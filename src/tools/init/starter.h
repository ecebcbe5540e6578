// The suite that `init` writes, for a file in the current folder, and how it finds what to write.
#pragma once

#include <chrono>
#include <string>

#include "engine/executor.h"
#include "model/progress.h"
#include "model/report.h"

namespace samegrind {

struct Starter {
  Strings command;
  GoldenLevel level = GoldenLevel::total;
  /// The text of the suite that the program is added to; empty for a new one.
  std::string existing;
  std::string name;
  /// The paths of the project's libraries.
  Strings own;
  /// Nothing if it is not known.
  std::optional<std::vector<Strings>> build;
  /// What git tracks here, and the patterns for those that are tests or their inputs.
  Strings tracked_files;
  Strings workload;
  /// Empty for `auto`.
  std::vector<Setting> settings;
  Variables env;
  int exit_code = 0;
  Sources pins;
  bool compare_output = true;
  /// No pin makes it repeat.
  bool stays_flaky = false;
  /// The name of its harness.
  std::string cases;
  /// In the place of a command: the key of `discover`, and its value.
  std::optional<TestRunner> runner;
  std::string tests;
  /// Its keys `names` and `args`.
  Strings names;
  Strings arguments;
  /// What is too heavy or fails: discovered tests, and cases.
  Strings excluded_tests;
  Strings excluded_cases;
  /// Only in a new suite. Their programs and measurements are names, and no patterns.
  std::vector<Waiver> waivers;
  /// What the user should know of its build, a sentence each.
  Strings remarks;

  [[nodiscard]] bool has_many() const { return !cases.empty() || runner; }
};

/// A name as a pattern that matches nothing else.
std::string literal_pattern(const std::string& name);

/// The whole file.
std::string starter_suite(const Starter& starter);

/// How the project in the current folder seems to build this file; nothing if that is not known.
std::optional<std::vector<Strings>> guess_build(const std::string& file, CommandRunner& runner);
/// The commands that make a build folder of Meson with the options of this one, and then these.
std::vector<Strings> meson_setup_like(const std::string& folder, const std::string& other,
                                      const Strings& options);

/// Gives the starter the tests of the project in that folder, or of that build folder, and builds
/// them if that is samegrind's to do. Throws an input error if it knows no such project.
void take_project(Starter& starter, const std::string& folder, Executor& executor);
/// The same for the starter's command, with its harness and its libraries.
void take_command(Starter& starter, Executor& executor);

struct StarterTrials {
  /// What the user should know of the suite, a sentence each.
  Strings remarks;
  /// Of the last run, which records the golden file if it passes.
  Report report;
};

/// Runs the program until it is known what its suite needs in order to pass: an exit status, pins,
/// the settings that matter, and tests to leave out. It makes fewer trials if they would not fit
/// the `budget`. It writes only golden files.
StarterTrials try_starter(Starter& starter, std::chrono::milliseconds budget, Executor& executor,
                          const ShowProgress& progress);

}  // namespace samegrind
