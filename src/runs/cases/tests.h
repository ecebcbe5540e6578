#pragma once

#include <vector>

#include "model/case.h"
#include "suite/harness/harness.h"

namespace samegrind {

class Executor;
class Symbolizer;

/// Those that the executables in the program's command are built with, by their symbols.
std::vector<const Harness*> harnesses_of(const Program& program, Symbolizer& symbolizer);

/// One case for each test that the harness lists, or else one with a `problem`. A program that
/// CTest lists stays whole if it has no harness.
Cases tests_of(const Suite& suite, const Case& whole, Executor& executor);

}  // namespace samegrind
