#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "base/process/command.h"
#include "model/suite.h"
#include "suite/harness/harness.h"

// A test as a test runner lists it, and what that would make of a run. CTest can say the most, so
// the tests of all runners have its properties.
namespace samegrind {

struct ListedTest {
  std::string name;
  /// Empty if it is not built.
  Strings command;
  /// A value that is no list is a list of one, and a boolean is "true" or "false".
  std::map<std::string, Strings> properties;

  [[nodiscard]] Strings list(const std::string& property) const;
  [[nodiscard]] bool is(const std::string& property) const {
    return list(property) == Strings{"true"};
  }
  [[nodiscard]] bool is_of_fixture() const {
    return properties.contains("FIXTURES_SETUP") || properties.contains("FIXTURES_CLEANUP");
  }
  /// Nothing if ENVIRONMENT_MODIFICATION is malformed, for which CTest fails the test.
  [[nodiscard]] std::optional<Variables> environment() const;
  /// What follows `cmake -E`; empty for any other command.
  [[nodiscard]] std::string cmake_tool() const;

  /// Whether status 0 is not all that CTest asks of it.
  [[nodiscard]] bool has_expectations() const;
  [[nodiscard]] bool only_expects_googletests_skip() const;
  /// These two take an answer with its streams joined, and may run CMake.
  [[nodiscard]] bool was_skipped(const Printed& answer, CommandRunner& runner) const;
  /// As the end of a sentence; empty if it passed or was skipped.
  [[nodiscard]] std::string why_failed(const Printed& answer, CommandRunner& runner) const;
};

using ListedTests = std::vector<const ListedTest*>;

/// The tests that CTest would run around one, each list in its order.
struct TestsAround {
  /// Set-ups, and the tests that it DEPENDS on.
  ListedTests before;
  /// Clean-ups.
  ListedTests after;
  /// The set-ups that must not fail.
  std::set<const ListedTest*> required;
};

/// Takes them from among `tests`.
TestsAround tests_around(const ListedTest& test, const ListedTests& tests);

/// These three build the tests first, as the tools' own commands for testing do.
std::vector<ListedTest> meson_tests(const Suite& suite, CommandRunner& runner);
std::vector<ListedTest> cargo_tests(const Suite& suite, CommandRunner& runner);
std::vector<ListedTest> go_tests(const Suite& suite, CommandRunner& runner);
/// What a tool has printed for them. Throws an input error if it fails.
std::string output_of(const Suite& suite, const Strings& words, const std::string& folder,
                      CommandRunner& runner);

/// Those of the suite's discovery. Throws an input error if they cannot be built or listed.
std::vector<ListedTest> listed_tests(const Suite& suite, CommandRunner& runner);

}  // namespace samegrind
