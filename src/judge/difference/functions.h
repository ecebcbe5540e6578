// Which functions differ between two tallies, and which of them is the likely origin. `run`,
// `hunt`, `compare` and `diff` all take their ranking from here.
#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "model/difference.h"
#include "model/suite.h"
#include "profile/tally.h"

namespace samegrind {

/// What makes a function differ.
struct DifferenceRules {
  bool costs = true;
  /// Its calls, and that it ran at all.
  bool calls = true;
  /// What own code's calls into libraries cost. The tallies need `TallyDetail::flow` of own code.
  bool library_calls = false;
  /// With one, only the function's sum counts and not its lines.
  std::optional<Tolerance> tolerance;
};

/// The likeliest origin comes first: own code that others call equally often, and that yet takes
/// another path. The largest difference is mostly a consequence.
Difference difference_of(const Tally& before, const Tally& after, const DifferenceRules& rules,
                         const FunctionFilter& is_own);

/// It points into the name.
FunctionKey key_of(const FunctionName& function);
FunctionName name_of(const FunctionKey& function);
LineDifference line_at(const Site& site, const Change& cost = {});

/// Moves the functions whose origin passes the test out of a difference, and into the result.
Difference take_origins(Difference& from,
                        const std::function<bool(const FunctionDifference& origin)>& test);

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

/// Tells where a difference begins from what merely follows; see origins.cpp. It sets `origin` and
/// `called_alike` of each function that differs. The functions are in the order of their keys. With
/// `library_calls`, own code that pays another price in a library differs too.
void trace_origins(std::vector<ComparedFunction>& functions, bool library_calls);

}  // namespace samegrind
