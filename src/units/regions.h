#pragma once

#include <vector>

#include "model/suite.h"

namespace samegrind {

class Executor;

/// One program for each function that `region` names, and one with a `problem` for each pattern
/// that names none. It profiles the whole program once, to see which functions run.
std::vector<Program> regions_of(const Suite& suite, const Program& program, Executor& executor);

}  // namespace samegrind
