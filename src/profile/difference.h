#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "model/suite.h"
#include "profile/tally.h"

namespace samegrind {

/// A count in the first tally and in the second.
struct Change {
  Amount before = 0;
  Amount after = 0;

  [[nodiscard]] bool changed() const { return before != after; }
  [[nodiscard]] Amount size() const { return magnitude(after - before); }
  [[nodiscard]] bool within(const Tolerance& tolerance) const;
};

/// "1,024 -> 1,030"
std::string describe(const Change& change);

struct FunctionDifference {
  FunctionKey function;
  /// The first event that differs anywhere in the function. All costs here count it.
  std::string_view event;
  Change self;
  Change called;
  /// Whether it ran.
  bool in_before = true;
  bool in_after = true;
  /// The same costs and calls in the same order, but on other lines, as after an edit above it.
  bool only_moved = false;
  /// Only those that changed.
  std::vector<std::pair<Site, Change>> sites;
  std::vector<std::pair<FunctionKey, Change>> calls;
};

/// What makes a function differ.
struct DifferenceRules {
  bool costs = true;
  /// Its calls, and that it ran at all.
  bool calls = true;
  /// With one, only the function's sum counts and not its lines.
  std::optional<Tolerance> tolerance;
};

/// The functions that differ, the likely origin first. That is a function that passes `is_own`, is
/// called equally often and yet runs differently; the largest difference is mostly a consequence.
std::vector<FunctionDifference> differences(const Tally& before, const Tally& after,
                                            const DifferenceRules& rules,
                                            const ObjectFilter& is_own);

}  // namespace samegrind
