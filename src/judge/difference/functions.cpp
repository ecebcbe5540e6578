#include "judge/difference/functions.h"

#include <algorithm>
#include <set>
#include <tuple>
#include <utility>

#include "base/keys.h"
#include "model/function_names.h"

namespace samegrind {
namespace {

Change cost_change(const Tally& before, CostRow a, const Tally& after, CostRow b, size_t event) {
  const auto cost = [event](CostRow costs, const Tally& tally) {
    return event < costs.size() ? amount_of(costs[event], tally.signed_costs) : 0;
  };
  return {cost(a, before), cost(b, after)};
}

/// How one instruction ran.
struct Passage {
  Passage(const FunctionTally& function, const Site& site, CostRow costs)
      : jump(value_or_empty(function.jumps, site)), executed(costs.empty() ? 0 : costs[0]) {
    for (const auto& [target, count] : jump.taken) taken += count;
  }
  JumpTally jump;
  uint64_t executed = 0;
  uint64_t taken = 0;
};

std::optional<FirstDivergence::Certainty> certainty_of(const Passage& a, const Passage& b) {
  using Certainty = FirstDivergence::Certainty;
  if (a.executed == b.executed)
    return a.jump.taken == b.jump.taken ? std::nullopt : std::optional(Certainty::branch);
  const bool conditional = a.jump.conditional || b.jump.conditional;
  const bool left_alike = (a.taken == b.taken && a.taken != 0) ||
                          (a.executed - a.taken == b.executed - b.taken && a.executed != a.taken);
  return conditional && left_alike ? Certainty::loop : Certainty::count;
}

/// Compares one function at a time.
class FunctionComparer {
 public:
  FunctionComparer(const Tally& before, const Tally& after, const DifferenceRules& rules,
                   const FunctionFilter& is_own)
      : before_(before), after_(after), rules_(rules), is_own_(is_own) {}

  ComparedFunction compare(const FunctionKey& key) const {
    const FunctionTally* in_before = find_value(before_.functions, key);
    const FunctionTally* in_after = find_value(after_.functions, key);
    ComparedFunction result{key, in_before != nullptr ? in_before : &absent_,
                            in_after != nullptr ? in_after : &absent_, is_own_(key)};
    const FunctionTally& a = *result.before;
    const FunctionTally& b = *result.after;
    FunctionDifference& found = result.difference = {.called = {a.called, b.called},
                                                     .own = result.own,
                                                     .in_before = in_before != nullptr,
                                                     .in_after = in_after != nullptr};
    if (rules_.costs) compare_costs(a, b, found);
    for (const FunctionKey& callee : keys_of_both(a.calls, b.calls)) {
      const Change count{value_or_empty(a.calls, callee).count,
                         value_or_empty(b.calls, callee).count};
      if (count.changed()) found.calls.push_back({name_of(callee), count});
    }
    result.differs = !found.event.empty() ||
                     (rules_.calls && (!found.calls.empty() || found.in_before != found.in_after));
    if (!result.differs) return result;

    found.only_moved = found.calls.empty() && has_only_moved(a, b);
    // Caches miss otherwise after almost any change, and glibc picks its variants before the caller
    // runs. So other events than the first, and other callees in a library, are no other path. Nor
    // is the cost of a stub, which follows the calls that pass it.
    const bool may_be_stub = key.object == "???" && is_unnamed(key.name);
    const auto calls_own = [&](const CallDifference& call) { return is_own_(key_of(call.callee)); };
    result.other_path = !found.only_moved && !may_be_stub &&
                        (found.event == before_.events[0] || !rules_.costs ||
                         std::ranges::any_of(found.calls, calls_own));
    if (result.other_path) found.divergence = divergence_of(a, b);
    return result;
  }

 private:
  /// Finds the first event that differs, and fills in its costs; the first event's if none does.
  void compare_costs(const FunctionTally& a, const FunctionTally& b,
                     FunctionDifference& found) const {
    found.self = cost_change(before_, a.self, after_, b.self, 0);
    if (a.self == b.self && a.sites == b.sites) return;

    for (size_t event = 0; event < before_.events.size(); ++event) {
      const Change self = cost_change(before_, a.self, after_, b.self, event);
      if (rules_.tolerance && rules_.tolerance->allows(self)) continue;
      for_sites_of_both(a.sites, b.sites, [&](const Site& site, CostRow in_a, CostRow in_b) {
        const Change change = cost_change(before_, in_a, after_, in_b, event);
        if (change.changed()) found.lines.push_back(line_at(site, change));
      });
      if (!self.changed() && found.lines.empty()) continue;
      found.self = self;
      found.event = before_.events[event];
      return;
    }
  }

  static bool has_only_moved(const FunctionTally& a, const FunctionTally& b) {
    SiteCosts::Iterator other = b.sites.begin();
    for (const auto& [site, costs] : a.sites) {
      if (other == SiteCosts::end() || !std::ranges::equal(costs, other->second) ||
          site != Site{other->first.address, other->first.file, site.line, other->first.inlined})
        return false;
      ++other;
    }
    return !a.sites.empty() && other == SiteCosts::end();
  }

  [[nodiscard]] std::optional<FirstDivergence> divergence_of(const FunctionTally& a,
                                                             const FunctionTally& b) const {
    if (a.sites == b.sites) {
      // The same instructions ran, so it is an indirect call that goes elsewhere.
      for (const auto& [call, tally] : a.call_sites) {
        if (is_own_(call.second) && value_or_empty(b.call_sites, call).count != tally.count)
          return FirstDivergence{line_at(call.first), FirstDivergence::Certainty::branch};
      }
      return std::nullopt;
    }
    std::optional<FirstDivergence> best;
    for_sites_of_both(a.sites, b.sites, [&](const Site& site, CostRow in_a, CostRow in_b) {
      const auto certainty = certainty_of({a, site, in_a}, {b, site, in_b});
      if (certainty && (!best || *certainty > best->certainty)) best = {line_at(site), *certainty};
    });
    return best;
  }

  const Tally& before_;
  const Tally& after_;
  const DifferenceRules& rules_;
  const FunctionFilter& is_own_;
  const FunctionTally absent_{};
};

/// The higher, the likelier it is the origin.
auto rank_of(const ComparedFunction& compared) {
  const FunctionDifference& found = compared.difference;
  const bool decides =
      found.divergence && found.divergence->certainty != FirstDivergence::Certainty::count;
  return std::tuple(compared.other_path || found.library_call, found.own, found.called_alike,
                    compared.other_path, decides,
                    found.library_call ? found.library_call->line.cost.size() : found.self.size());
}

}  // namespace

Difference difference_of(const Tally& before, const Tally& after, const DifferenceRules& rules,
                         const FunctionFilter& is_own) {
  const FunctionComparer comparer(before, after, rules, is_own);
  std::vector<ComparedFunction> functions;
  for (const FunctionKey& key : keys_of_both(before.functions, after.functions))
    functions.push_back(comparer.compare(key));
  trace_origins(functions, rules.library_calls);

  std::erase_if(functions, [](const ComparedFunction& function) { return !function.differs; });
  std::ranges::stable_sort(functions, std::greater(), rank_of);
  Difference difference;
  for (ComparedFunction& function : functions)
    difference.functions.emplace_back(std::move(function.difference)).function =
        name_of(function.key);
  return difference;
}

FunctionKey key_of(const FunctionName& function) {
  return {function.name, function.object, function.file};
}

FunctionName name_of(const FunctionKey& function) {
  return {std::string(function.name), std::string(function.object), std::string(function.file)};
}

LineDifference line_at(const Site& site, const Change& cost) {
  return {site.address, {{std::string(site.file), site.line}, std::string(site.inlined)}, cost};
}

Difference take_origins(Difference& from,
                        const std::function<bool(const FunctionDifference& origin)>& test) {
  std::set<FunctionName> passing;
  for (const FunctionDifference& found : from.functions) {
    if (found.is_origin() && test(found)) passing.insert(found.function);
  }
  Difference taken;
  for (FunctionDifference& found : std::exchange(from.functions, {}))
    (passing.contains(found.origin) ? taken : from).functions.push_back(std::move(found));
  return taken;
}

}  // namespace samegrind
