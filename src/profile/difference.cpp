#include "profile/difference.h"

#include <algorithm>
#include <tuple>

#include "base/keys.h"
#include "base/phrases.h"

namespace samegrind {
namespace {

class CostComparer {
 public:
  CostComparer(const Tally& before, const Tally& after) : before_(before), after_(after) {}

  /// Finds the first event that differs, and fills in its costs; the first event's if none does.
  void compare(const FunctionTally& a, const FunctionTally& b,
               const std::optional<Tolerance>& tolerance, FunctionDifference& difference) const {
    difference.self = change_of(&a.self, &b.self, 0);
    if (a.self == b.self && a.sites == b.sites) return;
    const std::set<Site> sites = keys_of_both(a.sites, b.sites);
    for (size_t event = 0; event < before_.events.size(); ++event) {
      const Change self = change_of(&a.self, &b.self, event);
      if (tolerance && self.within(*tolerance)) continue;
      for (const Site& site : sites) {
        const Change change =
            change_of(find_value(a.sites, site), find_value(b.sites, site), event);
        if (change.changed()) difference.sites.emplace_back(site, change);
      }
      if (!self.changed() && difference.sites.empty()) continue;
      difference.self = self;
      difference.event = before_.events[event];
      return;
    }
  }

 private:
  [[nodiscard]] Change change_of(const Costs* a, const Costs* b, size_t event) const {
    const auto cost = [event](const Costs* costs, const Tally& tally) {
      return costs != nullptr && event < costs->size()
                 ? amount_of((*costs)[event], tally.signed_costs)
                 : 0;
    };
    return {cost(a, before_), cost(b, after_)};
  }

  const Tally& before_;
  const Tally& after_;
};

bool has_only_moved(const FunctionTally& a, const FunctionTally& b) {
  const auto alike = [](const auto& x, const auto& y) {
    return x.second == y.second && x.first.address == y.first.address &&
           x.first.file == y.first.file && x.first.inlined == y.first.inlined;
  };
  return a.calls == b.calls && !a.sites.empty() &&
         std::equal(a.sites.begin(), a.sites.end(), b.sites.begin(), b.sites.end(), alike);
}

void compare_calls(const FunctionTally& a, const FunctionTally& b, FunctionDifference& difference) {
  if (a.calls == b.calls) return;
  const auto count = [](const uint64_t* calls) { return calls != nullptr ? *calls : 0; };
  for (const FunctionKey& callee : keys_of_both(a.calls, b.calls)) {
    const Change change{count(find_value(a.calls, callee)), count(find_value(b.calls, callee))};
    if (change.changed()) difference.calls.emplace_back(callee, change);
  }
}

}  // namespace

bool Change::within(const Tolerance& tolerance) const {
  return size() <= tolerance.instructions ||
         static_cast<double>(size()) * 100 <=
             tolerance.percent * static_cast<double>(magnitude(before));
}

std::string describe(const Change& change) {
  return with_commas(change.before) + " -> " + with_commas(change.after);
}

std::vector<FunctionDifference> differences(const Tally& before, const Tally& after,
                                            const DifferenceRules& rules,
                                            const ObjectFilter& is_own) {
  const FunctionTally absent;
  const CostComparer costs(before, after);
  using Rank = std::tuple<bool, bool, bool, Amount>;
  std::vector<std::pair<Rank, FunctionDifference>> ranked;
  for (const FunctionKey& key : keys_of_both(before.functions, after.functions)) {
    const FunctionTally* in_before = find_value(before.functions, key);
    const FunctionTally* in_after = find_value(after.functions, key);
    const FunctionTally& a = in_before != nullptr ? *in_before : absent;
    const FunctionTally& b = in_after != nullptr ? *in_after : absent;
    FunctionDifference found{.function = key,
                             .called = {a.called, b.called},
                             .in_before = in_before != nullptr,
                             .in_after = in_after != nullptr};
    if (rules.costs) costs.compare(a, b, rules.tolerance, found);
    compare_calls(a, b, found);
    const bool in_both = found.in_before && found.in_after;
    if (found.event.empty() && !(rules.calls && (!found.calls.empty() || !in_both))) continue;
    // Caches miss otherwise after almost any change, and glibc picks its variants before the caller
    // runs.
    const auto calls_own = [&](const auto& call) { return is_own(call.first.object); };
    const bool other_path =
        found.event.empty()
            ? !rules.costs || std::any_of(found.calls.begin(), found.calls.end(), calls_own)
            : found.event == before.events[0];
    found.only_moved = has_only_moved(a, b);
    const Rank rank{other_path && !found.only_moved, is_own(key.object),
                    in_both && !found.called.changed(), found.self.size()};
    ranked.emplace_back(rank, std::move(found));
  }
  std::stable_sort(ranked.begin(), ranked.end(),
                   [](auto& a, auto& b) { return a.first > b.first; });
  std::vector<FunctionDifference> result;
  result.reserve(ranked.size());
  for (auto& [rank, difference] : ranked) result.push_back(std::move(difference));
  return result;
}

}  // namespace samegrind
