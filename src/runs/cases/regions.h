#pragma once

#include <vector>

#include "model/case.h"

namespace samegrind {

class Executor;

/// One case for each function that `region` names, and one with a `problem` for each pattern
/// that names none. It profiles the whole program once, to see which functions run.
Cases regions_of(const Suite& suite, const Case& whole, Executor& executor);

}  // namespace samegrind
