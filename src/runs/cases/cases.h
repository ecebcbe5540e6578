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

/// Adds the programs that CTest lists, and divides each that `selected` names, which runs it. Under
/// `auto` there are no settings yet.
ExpandedSuite expand_suite(Suite suite, const Strings& selected, Executor& executor);

/// Whether CTest has tests in that folder.
bool is_ctest_folder(const std::string& folder);

/// A whole program for each test that the suite's discovery chooses, unless the suite has one of
/// that name. Throws an input error if it chooses none. For those that `patterns` select, it
/// tries their fixtures, and finds out how one ends whose status CTest does not go by.
/// With `is_strict`, a name or a label that no test has is an error too.
Cases ctest_cases(const Suite& suite, const Strings& patterns, bool is_strict, Executor& executor);

/// Those that the executables in the program's command are built with, by their symbols.
std::vector<const Harness*> harnesses_of(const Program& program, Symbolizer& symbolizer);

/// What programs have printed, by their words and surroundings. Many tests of CTest ask the same.
using Answers = std::map<Strings, Printed>;

/// One case for each test that the harness lists, or else one with a `problem`. A program that
/// CTest lists stays whole if it has no harness.
Cases tests_of(const Suite& suite, const Case& whole, Executor& executor, Answers& answers);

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

}  // namespace samegrind
