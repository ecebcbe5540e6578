// The workload is what says what to run: tests, benchmarks and their inputs. A change that edits it
// does another job than its base, so the two are only compared with one side's workload on both.
#pragma once

#include <string>
#include <string_view>

#include "model/suite.h"

namespace samegrind {

/// The patterns for the usual names of folders and files that some of these paths have.
Strings guess_workload(const Strings& paths);

class Workload {
 public:
  Workload(const Suite& suite, const std::string& repository);

  /// Of a file, by its path from the repository's root.
  [[nodiscard]] bool has(const std::string& path) const;
  [[nodiscard]] bool is_guessed() const { return !patterns_; }

 private:
  std::optional<Strings> patterns_;
  /// The files of data that a command names.
  Strings inputs_;
};

/// A source file with its own tests taken out, and those of another version of it put in. Tests are
/// Rust's `#[cfg(test)]` and `#[test]` items, and the bodies of macros such as TEST and TEST_CASE.
/// The code keeps its line numbers, unless it follows tests that are nested in other Rust code.
std::string with_tests_of(std::string_view code, std::string_view tests);

/// Where two versions of a file differ, and the file with only either part of that edit.
struct EditedParts {
  bool code = false;
  bool tests = false;
  std::string new_code;
  std::string new_tests;
};
EditedParts edited_parts(std::string_view before, std::string_view after);

bool is_build_file(const std::string& path);
/// The same for a build file, by each stretch of edited lines. One is about tests if it registers a
/// test or names one of `test_files`; in a file of the workload, unless it has a flag that
/// optimises.
EditedParts edited_build_parts(std::string_view before, std::string_view after,
                               const Strings& test_files, bool is_in_workload);

}  // namespace samegrind
