// A function that is called more or less often costs more or less by no doing of its own. So a
// difference is followed up the calls whose counts changed, to a function that is called equally
// often and yet runs differently. That is an origin, and what lies below it along such calls merely
// follows. Recursion, also through other functions, is a cycle of such calls, and has one origin.
//
// A library does what its caller asks, and so do a standard library's templates. So they follow the
// own function that calls them, also if it calls them equally often; if that function runs alike,
// it is the origin all the same. And a function that an origin calls more often is an origin as
// well, if the inclusive costs show that it also costs another caller more for the same number of
// calls.
//
// Apart from that, a profile does not show how data flows. What libc does at exit is taken to
// follow. The heap carries a difference from one function to the next in nearly every program, but
// cannot be told from a second origin; so where it could account for one, that is marked as
// doubtful.

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <map>
#include <set>
#include <tuple>

#include "base/keys.h"
#include "engine/allocator.h"
#include "engine/own_code.h"
#include "judge/difference/functions.h"

namespace samegrind {
namespace {

constexpr size_t no_origin = SIZE_MAX;

class OriginTracer {
 public:
  OriginTracer(std::vector<ComparedFunction>& functions, bool library_calls)
      : functions_(functions),
        library_calls_(library_calls),
        callees_(functions.size()),
        callers_(functions.size()),
        origins_(functions.size(), no_origin) {
    for (size_t caller = 0; caller < functions.size(); ++caller) {
      const ComparedFunction& function = functions[caller];
      is_users_.push_back(function.own &&
                          owner_of({.name = function.key.name, .file = function.key.file}) !=
                              Owner::standard_library);
      add_calls(caller);
    }
  }

  void trace() {
    const Nodes starts = find_starts();
    Nodes own_origins = starts;
    std::erase_if(own_origins,
                  [&](size_t i) { return !is_users_[i] || !functions_[i].other_path; });
    for (const size_t origin : own_origins) origins_[origin] = origin;
    for (const size_t origin : own_origins) spread(origin);
    trace_inclusive_costs(own_origins);
    trace_the_rest(starts);

    for (size_t i = 0; i < functions_.size(); ++i) {
      if (!functions_[i].differs) continue;
      FunctionDifference& found = functions_[i].difference;
      // An origin can differ by less than a tolerance, and is then not listed.
      const bool follows = origins_[i] != no_origin && functions_[origins_[i]].differs;
      found.origin = name_of(functions_[follows ? origins_[i] : i].key);
      Amount more_calls = 0;
      for (const Call& call : callers_[i]) more_calls += call.count.after - call.count.before;
      found.called_alike =
          found.in_before && found.in_after && (more_calls == 0 || entered_cycles_.contains(i));
    }
  }

 private:
  using Nodes = std::vector<size_t>;
  using Marks = std::vector<bool>;
  /// The calls between two functions, if their count or their cost changed.
  struct Call {
    size_t other = 0;
    Change count;
    Change cost;
  };
  using Calls = std::vector<std::vector<Call>>;
  using CallFilter = std::function<bool(const Call&)>;

  static bool count_changed(const Call& call) { return call.count.changed(); }
  static bool any_call(const Call& /*call*/) { return true; }
  [[nodiscard]] CallFilter in_library() const {
    return [this](const Call& call) { return !functions_[call.other].own; };
  }

  [[nodiscard]] size_t index_of(const FunctionKey& key) const {
    const auto it = std::ranges::lower_bound(functions_, key, {}, &ComparedFunction::key);
    return it != functions_.end() && it->key == key ? static_cast<size_t>(it - functions_.begin())
                                                    : no_origin;
  }

  void add_calls(size_t caller) {
    const ComparedFunction& function = functions_[caller];
    for (const FunctionKey& key : keys_of_both(function.before->calls, function.after->calls)) {
      const CallTally a = value_or_empty(function.before->calls, key);
      const CallTally b = value_or_empty(function.after->calls, key);
      const size_t callee = a.count == b.count && a.cost == b.cost ? no_origin : index_of(key);
      if (callee == no_origin || callee == caller) continue;
      callees_[caller].push_back({callee, {a.count, b.count}, {a.cost, b.cost}});
      callers_[callee].push_back({caller, {a.count, b.count}, {a.cost, b.cost}});
    }
  }

  /// Marks all that the nodes lead to, themselves included, and returns what was not marked before.
  static Nodes reach(Nodes open, const Calls& calls, const CallFilter& follow, Marks& marks) {
    Nodes found;
    while (!open.empty()) {
      const size_t node = open.back();
      open.pop_back();
      if (marks[node]) continue;
      marks[node] = true;
      found.push_back(node);
      for (const Call& call : calls[node]) {
        if (follow(call)) open.push_back(call.other);
      }
    }
    return found;
  }

  [[nodiscard]] Marks reach(const Nodes& nodes, const Calls& calls,
                            const CallFilter& follow) const {
    Marks marks(functions_.size());
    reach(nodes, calls, follow, marks);
    return marks;
  }

  [[nodiscard]] Nodes where(const std::function<bool(size_t)>& test) const {
    Nodes nodes;
    for (size_t i = 0; i < functions_.size(); ++i) {
      if (test(i)) nodes.push_back(i);
    }
    return nodes;
  }

  /// The functions that no changed count of calls leads to, and one of each such cycle. Sorted.
  Nodes find_starts() {
    // Whatever leads to one of these roots lies in a cycle with it, or is reached from a later one.
    Nodes roots;
    Marks seen(functions_.size());
    for (size_t i = 0; i < functions_.size(); ++i) {
      if (!reach({i}, callees_, count_changed, seen).empty()) roots.push_back(i);
    }
    Nodes starts;
    Marks below(functions_.size());
    Marks in_cycle(functions_.size());
    std::ranges::reverse(roots);
    for (const size_t root : roots) {
      if (reach({root}, callees_, count_changed, below).empty()) continue;
      const Nodes cycle = reach({root}, callers_, count_changed, in_cycle);
      starts.push_back(
          std::ranges::max(cycle, {}, [&](size_t i) { return rank_in_cycle(i, in_cycle); }));
      if (std::ranges::any_of(cycle, [&](size_t i) { return has_steady_caller(i); }))
        entered_cycles_.insert(starts.back());
    }
    std::ranges::sort(starts);
    return starts;
  }

  /// The member that decides how deep a recursion goes does not always call on, and does not cost
  /// the same in every call. Failing that, it is the one through which the cycle is entered.
  [[nodiscard]] std::tuple<bool, bool, bool, bool, Amount> rank_in_cycle(
      size_t node, const Marks& in_cycle) const {
    const FunctionDifference& found = functions_[node].difference;
    const auto varies_by_call = [&](const Change& change) {
      return change.before * found.called.after != change.after * found.called.before;
    };
    const auto decides = [&](const Call& call) {
      return in_cycle[call.other] && varies_by_call(call.count);
    };
    return {is_users_[node], std::ranges::any_of(callees_[node], decides),
            varies_by_call(found.self), has_steady_caller(node), found.self.size()};
  }

  /// Whether a function that calls it equally often pays another price.
  [[nodiscard]] bool has_steady_caller(size_t node) const {
    return !std::ranges::all_of(callers_[node], count_changed);
  }

  void spread(size_t origin) {
    origins_[origin] = origin;
    for (Nodes open = {origin}; !open.empty();) {
      const size_t node = open.back();
      open.pop_back();
      for (const Call& call : callees_[node]) {
        const bool follows = count_changed(call) || !is_users_[call.other];
        if (!follows || origins_[call.other] != no_origin) continue;
        origins_[call.other] = origin;
        open.push_back(call.other);
      }
    }
  }

  void trace_inclusive_costs(const Nodes& own_origins) {
    const Nodes allocator =
        where([&](size_t i) { return !functions_[i].own && is_allocator(functions_[i].key); });
    if (std::ranges::any_of(allocator, [&](size_t i) { return origins_[i] != no_origin; })) {
      above_allocator_ = reach(allocator, callers_, any_call);
      for (const size_t entry : allocator) {
        for (const Call& call : callers_[entry])
          allocator_cost_ += std::max(call.cost.before, call.cost.after);
      }
    }
    // The cost of a call is explained if that leads to an origin, or to libraries that are not
    // compared.
    Marks explained = reach(own_origins, callers_, any_call);
    reach(where([&](size_t i) { return !library_calls_ && !functions_[i].own; }), callers_,
          any_call, explained);

    Nodes library_callers;
    for (size_t i = 0; library_calls_ && i < functions_.size(); ++i) {
      ComparedFunction& function = functions_[i];
      if (!is_users_[i] || function.other_path ||
          owner_of({.name = function.key.name}) == Owner::startup)
        continue;
      function.difference.library_call = library_call_that_moves_most(function, explained);
      if (!function.difference.library_call) continue;
      function.differs = true;
      function.difference.may_follow = std::ranges::all_of(callees_[i], [&](const Call& call) {
        return is_users_[call.other] || explained[call.other] || heap_may_explain(call.other, call);
      });
      library_callers.push_back(i);
    }
    for (const size_t caller : library_callers) spread(caller);

    reach(library_callers, callers_, any_call, explained);
    for (size_t i = 0; i < functions_.size(); ++i) {
      if (!is_users_[i] || !functions_[i].other_path || explained[i] || !has_steady_caller(i) ||
          libraries_may_explain(i))
        continue;
      origins_[i] = i;
      functions_[i].difference.may_follow = std::ranges::all_of(callers_[i], [&](const Call& call) {
        return count_changed(call) || heap_may_explain(i, call);
      });
    }
  }

  /// In tallies of own code alone: whether what its steady callers pay more or less could all lie
  /// in the libraries below it.
  [[nodiscard]] bool libraries_may_explain(size_t node) const {
    Amount most = 0;
    Marks seen(functions_.size());
    for (const size_t below : reach({node}, callees_, any_call, seen))
      most +=
          std::max(functions_[below].before->dropped_cost, functions_[below].after->dropped_cost);
    return std::ranges::all_of(callers_[node], [&](const Call& call) {
      return count_changed(call) || call.cost.size() <= most;
    });
  }

  /// Once an origin allocates otherwise, every later allocation may cost more or less, and blocks
  /// lie elsewhere, which moves the string functions a little.
  [[nodiscard]] bool heap_may_explain(size_t callee, const Call& call) const {
    if (above_allocator_.empty()) return false;
    constexpr Amount most_by_alignment = 64;
    return call.cost.size() <=
           (above_allocator_[callee] ? allocator_cost_ : 0) +
               std::max(most_by_alignment * call.count.before, call.cost.before / 10);
  }

  /// By place and not by callee, since another CPU makes it another callee.
  std::optional<LibraryCall> library_call_that_moves_most(const ComparedFunction& function,
                                                          const Marks& explained) const {
    std::map<Site, std::pair<Change, std::array<std::string_view, 2>>> places;
    for (const auto& call : keys_of_both(function.before->call_sites, function.after->call_sites)) {
      const size_t callee = index_of(call.second);
      if (callee == no_origin || is_users_[callee] || explained[callee]) continue;
      auto& [cost, names] = places[call.first];
      if (const CallTally* before = find_value(function.before->call_sites, call)) {
        cost.before += before->cost;
        names[0] = call.second.name;
      }
      if (const CallTally* after = find_value(function.after->call_sites, call)) {
        cost.after += after->cost;
        names[1] = call.second.name;
      }
    }
    const auto most =
        std::ranges::max_element(places, {}, [](auto& place) { return place.second.first.size(); });
    if (most == places.end() || !most->second.first.changed()) return std::nullopt;
    const auto& [cost, names] = most->second;
    return LibraryCall{
        names[0] == names[1] ? std::string(names[0]) : fmt::format("{} -> {}", names[0], names[1]),
        line_at(most->first, cost)};
  }

  /// What no own code leads to, such as the loader or another process, is its own origin. But once
  /// there is another, what differs only in cache misses, or at exit, follows from that one.
  void trace_the_rest(const Nodes& starts) {
    const Nodes known = where([&](size_t i) { return origins_[i] == i; });
    const Marks at_exit = reach(where([&](size_t i) { return functions_[i].key.name == "exit"; }),
                                callees_, in_library());
    for (size_t i = 0; !known.empty() && i < functions_.size(); ++i) {
      if (origins_[i] == no_origin && (at_exit[i] || !functions_[i].other_path))
        origins_[i] = known[0];
    }
    for (const size_t start : starts) {
      if (origins_[start] == no_origin && functions_[start].differs) spread(start);
    }
  }

  std::vector<ComparedFunction>& functions_;
  const bool library_calls_;
  /// Own code that is not a standard library's.
  Marks is_users_;
  /// What leads to the allocator, and what that cost in all. Empty unless an origin allocates
  /// otherwise.
  Marks above_allocator_;
  Amount allocator_cost_ = 0;
  Calls callees_;
  Calls callers_;
  /// For each function, the index of its origin.
  Nodes origins_;
  /// The starts whose cycles are entered equally often.
  std::set<size_t> entered_cycles_;
};

}  // namespace

void trace_origins(std::vector<ComparedFunction>& functions, bool library_calls) {
  OriginTracer(functions, library_calls).trace();
}

}  // namespace samegrind
