#pragma once

#include "model/case.h"

namespace samegrind {

class Executor;

/// Whether CTest has tests in that folder.
bool is_ctest_folder(const std::string& folder);

/// A whole program for each test that the suite's discovery chooses, unless the suite has one of
/// that name. Throws an input error if it chooses none. For those that `patterns` select, it
/// tries their fixtures, and finds out how one ends whose status CTest does not go by.
/// With `is_strict`, a name or a label that no test has is an error too.
Cases ctest_cases(const Suite& suite, const Strings& patterns, bool is_strict, Executor& executor);

}  // namespace samegrind
