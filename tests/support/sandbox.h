#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <functional>
#include <ostream>
#include <string>
#include <vector>

#include "base/files.h"
#include "base/temporary.h"

namespace samegrind {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

/// Whether this is a build with ASan and UBSan.
constexpr bool sanitized = SAMEGRIND_SANITIZED != 0;

/// How long a test waits for anything. It is only there to end a test that hangs.
constexpr int patience_in_seconds = sanitized ? 500 : 240;

/// What Ubuntu's compilers do by default. `compile` adds these if SAMEGRIND_UBUNTU_FLAGS is set.
constexpr const char* ubuntu_flags =
    " -fcf-protection=full -Wl,-z,ibtplt -U_FORTIFY_SOURCE -D_FORTIFY_SOURCE=3 "
    "-fstack-protector-strong "
    "-fstack-clash-protection";

/// What a command did. The look-ups read its standard output as JSON.
struct Result {
  int status = 0;
  std::string out;
  std::string err;

  /// The value at a JSON pointer, as text; "(none)" if there is none.
  [[nodiscard]] std::string at(const std::string& pointer) const;
  [[nodiscard]] size_t count(const std::string& pointer) const;
  /// One key of each finding of a check, as text.
  [[nodiscard]] Strings found(const std::string& check, const std::string& key) const;
  /// The check of each finding at error level.
  [[nodiscard]] Strings errors() const;
};

std::ostream& operator<<(std::ostream& stream, const Result& result);

/// A test with a folder of its own, in which it runs real commands.
class Sandbox : public testing::Test {
 protected:
  [[nodiscard]] std::string path(const std::string& name) const;
  void write(const std::string& name, const std::string& text) const;
  [[nodiscard]] std::string read(const std::string& name) const;
  [[nodiscard]] bool exists(const std::string& name) const { return path_exists(path(name)); }

  /// Runs a bash script in the folder, with the samegrind under test first on PATH. A report of
  /// a sanitizer fails the test, whatever the script makes of the status. So does a script that
  /// outlasts the patience, and all its processes are killed.
  [[nodiscard]] Result shell(const std::string& script) const;
  /// The same, for a step that must succeed. Returns what it printed.
  std::string must(const std::string& script) const;

  /// Writes NAME.c and compiles it. The source may use `OUTLINE`, `INLINE` and the usual headers,
  /// and its line numbers are as it is written.
  void compile(const std::string& name, const std::string& source,
               const std::string& compiler = "gcc -O1") const;

  /// Writes samegrind.yaml for `./prog`, with these lines at the top and in the program.
  void suite(const std::string& top = "", const std::string& program = "") const;
  /// `samegrind run` with a JSON report.
  [[nodiscard]] Result run(const std::string& arguments = "") const;

  /// Writes a profiler that wraps Valgrind, repairs its profile and then plants a fault: see
  /// profiler_wrapper.py. Returns the options that select it, and that turn `attribution` off: it
  /// does not repair lines.
  [[nodiscard]] std::string profiler_with(const std::string& fault) const;

  /// `cmake --install` of the build under test.
  void install(const std::string& prefix) const;

  /// The command lines of the living processes that work in this folder or name it.
  [[nodiscard]] Strings survivors() const;

 private:
  TemporaryFolder folder_;
};

/// A JSON report without the marks on the runs that `--resume` took over.
std::string as_if_fresh(std::string_view report);

/// The message of the `Error` that `action` throws, or "(no error)".
std::string error_of(const std::function<void()>& action);

/// The folder that SAMEGRIND_CORPUS names; empty if it is not set.
std::string corpus_folder();

}  // namespace samegrind
