#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "base/process/command.h"
#include "model/suite.h"
#include "suite/harness/harness.h"

// What `ctest --show-only=json-v1` says, and what CTest would make of a run.
namespace samegrind {

struct CtestTest {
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

using CtestTests = std::vector<const CtestTest*>;

/// The tests that CTest would run around one, each list in its order.
struct TestsAround {
  /// Set-ups, and the tests that it DEPENDS on.
  CtestTests before;
  /// Clean-ups.
  CtestTests after;
  /// The set-ups that must not fail.
  std::set<const CtestTest*> required;
};

/// Takes them from among `tests`.
TestsAround tests_around(const CtestTest& test, const CtestTests& tests);

/// Throws an input error if CTest cannot list them.
std::vector<CtestTest> ctest_tests(const Discovery& discovery, CommandRunner& runner);

}  // namespace samegrind
