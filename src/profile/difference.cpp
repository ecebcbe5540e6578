#include "profile/difference.h"

#include <algorithm>
#include <optional>
#include <tuple>

#include "base/keys.h"

namespace samegrind {
namespace {

uint64_t cost_of(const Costs* costs, size_t event) {
  return costs != nullptr && event < costs->size() ? (*costs)[event] : 0;
}

/// Fills in the costs of one event. Returns whether any differs.
bool compare_event(const FunctionTally& a, const FunctionTally& b, size_t event,
                   FunctionDifference& difference) {
  difference.self = {cost_of(&a.self, event), cost_of(&b.self, event)};
  for (const Site& site : keys_of_both(a.sites, b.sites)) {
    const Change change{cost_of(find_value(a.sites, site), event),
                        cost_of(find_value(b.sites, site), event)};
    if (change.changed()) difference.sites.emplace_back(site, change);
  }
  return difference.self.changed() || !difference.sites.empty();
}

void compare_calls(const FunctionTally& a, const FunctionTally& b, FunctionDifference& difference) {
  const auto count = [](const uint64_t* calls) { return calls != nullptr ? *calls : 0; };
  for (const FunctionKey& callee : keys_of_both(a.calls, b.calls)) {
    const Change change{count(find_value(a.calls, callee)), count(find_value(b.calls, callee))};
    if (change.changed()) difference.calls.emplace_back(callee, change);
  }
}

}  // namespace

std::vector<FunctionDifference> differences(const Tally& before, const Tally& after,
                                            bool compare_costs, const ObjectFilter& is_own) {
  const FunctionTally absent;
  std::vector<FunctionDifference> result;
  for (const FunctionKey& key : keys_of_both(before.functions, after.functions)) {
    const FunctionTally* in_before = find_value(before.functions, key);
    const FunctionTally* in_after = find_value(after.functions, key);
    const FunctionTally& a = in_before != nullptr ? *in_before : absent;
    const FunctionTally& b = in_after != nullptr ? *in_after : absent;
    FunctionDifference difference{.function = key, .called = {a.called, b.called}};
    for (size_t event = 0; compare_costs && !(a.self == b.self && a.sites == b.sites) &&
                           event < before.events.size() && difference.event.empty();
         ++event) {
      if (compare_event(a, b, event, difference)) difference.event = before.events[event];
    }
    compare_calls(a, b, difference);
    if (!difference.event.empty() || !difference.calls.empty() || in_before == nullptr ||
        in_after == nullptr) {
      result.push_back(std::move(difference));
    }
  }
  const auto rank = [&](const FunctionDifference& d) {
    return std::tuple(is_own(d.function.object), !d.called.changed(), d.self.size());
  };
  std::stable_sort(result.begin(), result.end(),
                   [&](const auto& a, const auto& b) { return rank(a) > rank(b); });
  return result;
}

}  // namespace samegrind
