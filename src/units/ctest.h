#pragma once

#include "model/suite.h"

namespace samegrind {

class Executor;

/// Whether CTest has tests in that folder.
bool is_ctest_folder(const std::string& folder);

/// Adds a program for each test that the suite's discovery chooses, unless the suite has one of
/// that name. Throws an input error if it chooses none. For those that `patterns` select, it
/// tries their fixtures, and finds out how one ends whose status CTest does not go by.
/// With `is_strict`, a name or a label that no test has is an error too.
void add_ctest_programs(Suite& suite, const Strings& patterns, bool is_strict, Executor& executor);

}  // namespace samegrind
