// From a suite as it is written to the cases that are run. `run`, `hunt` and `compare` all begin
// with this, and a base does it for itself.
#pragma once

#include <vector>

#include "base/process/tool.h"
#include "model/case.h"
#include "model/suite.h"
#include "suite/harness/harness.h"
#include "suite/selection.h"

namespace samegrind {

class Executor;
class Symbolizer;

/// Adds the programs that `discover` finds, and divides each that `selected` names, which runs it.
/// Under `auto` there are no settings yet.
ExpandedSuite expand_suite(Suite suite, const Strings& selected, Executor& executor);

/// Whether it is a build folder that has tests.
bool is_ctest_folder(const std::string& folder);
bool is_meson_folder(const std::string& folder);
/// The command that builds all that Meson's tests and benchmarks need.
Strings meson_build(const std::string& folder);
/// Where samegrind builds inside a checkout. It has git ignore that.
constexpr const char* own_build_folder = ".samegrind-build";

/// A whole program for each test that the suite's discovery chooses, unless the suite has one of
/// that name. Throws an input error if it chooses none. For those that `patterns` select, it
/// tries their fixtures, and finds out how one ends whose status CTest does not go by.
/// With `is_strict`, a name or a label that no test has is an error too.
Cases discovered_cases(const Suite& suite, const Strings& patterns, bool is_strict,
                       Executor& executor);

/// Those that the executables in the program's command are built with, by their symbols.
std::vector<const Harness*> harnesses_of(const Program& program, Symbolizer& symbolizer);

/// What programs have printed, by their words and surroundings. Many tests of CTest ask the same.
using Answers = std::map<Strings, Printed>;

/// One case for each test that the harness lists, or else one with a `problem`. A discovered
/// program stays whole if it has no harness.
Cases tests_of(const Suite& suite, const Case& whole, Executor& executor, Answers& answers);

/// What takes the place of these words, which end in pytest's name. It gives the program what that
/// needs.
Strings pytest_command(const Suite& suite, Strings words, Program& program, Executor& executor);
/// By their names, from the command of any one case. Its time-out is that of each.
std::map<std::string, std::chrono::microseconds> pytest_durations(Command command,
                                                                  std::chrono::milliseconds in_all,
                                                                  Executor& executor);

/// One case for each function that `region` names, and one with a `problem` for each pattern
/// that names none. It profiles the whole program once, to see which functions run.
Cases regions_of(const Suite& suite, const Case& whole, Executor& executor);

// Programs, run once without the profiler in order to learn something of them.

/// What the program gets under the suite's first setting, given these variables of its own.
Strings first_environment(const Suite& suite, const Variables& variables);

/// These words, in the program's own surroundings.
Command native_command(const Suite& suite, const Program& program, const Strings& words);

/// Its last lines, as a finding's details.
Strings last_words_of(const Printed& answer);
/// Those of a build that tell why it failed.
Strings last_words_of_tool(const Printed& printed);

/// Whether it is an executable that names its interpreter.
bool is_script(const std::string& path);

}  // namespace samegrind
