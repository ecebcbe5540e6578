// Tells where a difference begins from what merely follows.
#pragma once

#include <vector>

#include "model/difference.h"
#include "profile/tally.h"

namespace samegrind {

/// One function of two tallies, whether or not it differs.
struct ComparedFunction {
  FunctionKey key;
  /// Never null; empty for a side on which it did not run.
  const FunctionTally* before = nullptr;
  const FunctionTally* after = nullptr;
  bool own = false;
  bool differs = false;
  /// It ran other instructions, or called own code otherwise.
  bool other_path = false;
  FunctionDifference difference;
};

/// Sets `origin` and `called_alike` of each function that differs. The functions are in the order
/// of their keys. With `library_calls`, own code that pays another price in a library differs too.
void trace_origins(std::vector<ComparedFunction>& functions, bool library_calls);

}  // namespace samegrind
