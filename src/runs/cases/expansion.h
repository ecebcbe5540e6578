#pragma once

#include "model/case.h"
#include "suite/selection.h"

// From a suite as it is written to the cases that are run. `run`, `hunt` and `compare` all begin
// with this, and a base does it for itself.
namespace samegrind {

class Executor;

/// Adds the programs that CTest lists, and divides each that `selected` names, which runs it. Under
/// `auto` there are no settings yet.
ExpandedSuite expand_suite(Suite suite, const Strings& selected, Executor& executor);

}  // namespace samegrind
