#pragma once

#include <vector>

#include "harness/harness.h"
#include "model/suite.h"

namespace samegrind {

class Executor;
class Symbolizer;

/// Those that the executables in the program's command are built with, by their symbols.
std::vector<const Harness*> harnesses_of(const Program& program, Symbolizer& symbolizer);

/// One program for each case that the harness lists, or else one with a `problem`. A program that
/// CTest lists stays whole if it has no harness.
std::vector<Program> cases_of(const Suite& suite, const Program& program, Executor& executor);

}  // namespace samegrind
