#pragma once

#include <string_view>
#include <vector>

#include "profile/tally.h"

namespace samegrind {

/// A count in the first tally and in the second.
struct Change {
  uint64_t before = 0;
  uint64_t after = 0;

  [[nodiscard]] bool changed() const { return before != after; }
  [[nodiscard]] uint64_t size() const { return before > after ? before - after : after - before; }
};

struct FunctionDifference {
  FunctionKey function;
  /// The first event that differs anywhere in the function. All costs here count it.
  std::string_view event;
  Change self;
  Change called;
  /// Only those that changed.
  std::vector<std::pair<Site, Change>> sites;
  std::vector<std::pair<FunctionKey, Change>> calls;
};

/// The functions that differ, the likely origin first. That is a function that passes `is_own`, is
/// called equally often and yet runs differently; the largest difference is mostly a consequence.
/// Without `compare_costs`, only calls and the presence of functions count.
std::vector<FunctionDifference> differences(const Tally& before, const Tally& after,
                                            bool compare_costs, const ObjectFilter& is_own);

}  // namespace samegrind
