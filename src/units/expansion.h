#pragma once

#include "model/suite.h"
#include "suite/selection.h"

// From a suite as it is written to the programs that are run. `run`, `hunt` and `compare` all begin
// with this, and a base does it for itself.
namespace samegrind {

class Executor;

/// Adds the programs that CTest lists, and puts the units of each selected program in its place.
/// That runs those programs. One that has been divided stays as it is.
void expand_suite(Suite& suite, const Selection& selection, Executor& executor);

/// The names of each program's cases or regions; none for one that is whole, or not divided yet.
std::map<std::string, Strings> units_in(const Suite& suite);

}  // namespace samegrind
