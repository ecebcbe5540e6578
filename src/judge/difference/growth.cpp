// A function pays for what it does beyond what it did before in as many calls: for its own
// instructions, for its calls into libraries, and for further calls of own code at their earlier
// price. So a function that is merely called more often is not blamed; its caller is.
//
// "As many calls" is measured by what its callers were charged for it, before and now. Whatever one
// function is spared, its callers thus pay, and all the shares add up to the growth of the total.
// Functions that call each other are weighed as one, since the cost of such a call includes the
// caller's own.
#include "judge/difference/growth.h"

#include <algorithm>
#include <cmath>
#include <deque>
#include <functional>
#include <set>
#include <span>

#include "base/keys.h"
#include "judge/difference/cost_graph.h"
#include "judge/difference/edited_sources.h"
#include "judge/difference/flames.h"

namespace samegrind {

namespace {

constexpr size_t most_payers = 20;
constexpr size_t most_grown_calls = 3;
/// So many lines on either side of a payer's get their costs.
constexpr uint64_t lines_around = 6;

std::optional<size_t> column_of(const Breakdown& breakdown, const std::string& metric) {
  const auto it = std::find(breakdown.metrics.begin(), breakdown.metrics.end(), metric);
  if (it == breakdown.metrics.end()) return std::nullopt;
  return it - breakdown.metrics.begin();
}

/// A sum on either side.
struct Sums {
  double before = 0;
  double after = 0;

  double& on(bool is_after) { return is_after ? after : before; }
  [[nodiscard]] double ratio() const { return before > 0 ? after / before : 1; }
  [[nodiscard]] Change rounded() const { return {std::llround(before), std::llround(after)}; }
};

/// The costs of the lines around `place`, with their calls.
void add_line_costs(const CostGraph& graph, bool is_after, const EditedSources& sources,
                    const SourceLine& place, std::map<uint64_t, Sums>& lines) {
  for (const auto& [name, node] : graph.functions()) {
    for (const Expense& expense : node.expenses) {
      if (graph.is_recursive(node, expense)) continue;
      std::set<uint64_t> numbers;
      for (const StackFrame& frame : expense.stack) {
        if (frame.source.file == place.file)
          numbers.insert(is_after ? frame.source.line : sources.now(frame.source).line);
      }
      for (const uint64_t line : numbers) {
        if (line + lines_around >= place.line && line <= place.line + lines_around)
          lines[line].on(is_after) += expense.cost;
      }
    }
  }
}

class PayerFinder {
 public:
  /// `direction` is 1 for a total that grew, and -1 for one that shrank.
  PayerFinder(const CostGraph& before, const CostGraph& after, const EditedSources& sources,
              double direction)
      : before_(before.folded_to(after)),
        after_(after.folded_to(before)),
        sources_(sources),
        direction_(direction) {
    for (const auto& [name, node] : after_.functions()) {
      for (const Expense& expense : node.expenses) {
        if (expense.own) callers_[expense.callee].emplace_back(&name, &expense);
      }
    }
    find_groups();
    for (const auto& [name, group] : group_of_) {
      for (const auto& [callee, calls] : callees_of(name)) {
        if (const size_t* other = calls.own ? find_value(group_of_, callee) : nullptr;
            other != nullptr && *other != group) {
          groups_[*other].charged.before += calls.cost.before;
          groups_[*other].charged.after += calls.charge(direction_);
        }
      }
    }
  }

  [[nodiscard]] std::vector<Payer> payers() const {
    // A function that is inlined in several others pays in each.
    std::map<std::pair<std::string, SourceLine>, std::vector<Payer>> by_place;
    for (const Group& group : groups_) {
      for (const auto& [name, account] : accounts_of(group)) {
        for (Payer& payer : payers_in(name, account)) {
          if (static_cast<double>(payer.growth) * direction_ > 0)
            by_place[{payer.place.function, payer.place.source}].push_back(std::move(payer));
        }
      }
    }
    std::vector<Payer> all;
    for (auto& [place, alike] : by_place) {
      sort_by_size(alike);
      for (size_t i = 1; i < alike.size(); ++i) absorb(alike[0], alike[i]);
      all.push_back(std::move(alike[0]));
    }
    sort_by_size(all);
    all.resize(std::min(all.size(), most_payers));
    for (Payer& payer : all) {
      if (!sources_.edit_around(payer.place.source)) payer.edit = edit_leading_to(payer);
    }
    return all;
  }

  static void sort_by_size(std::vector<Payer>& payers) {
    std::stable_sort(payers.begin(), payers.end(), [](const Payer& a, const Payer& b) {
      return magnitude(a.growth) > magnitude(b.growth);
    });
  }

 private:
  struct Line {
    std::string function;
    double excess = 0;
  };
  struct Calls {
    Sums count;
    Sums cost;
    double excess = 0;

    void add(const Calls& more) {
      count = {count.before + more.count.before, count.after + more.count.after};
      cost = {cost.before + more.cost.before, cost.after + more.cost.after};
      excess += more.excess;
    }
  };

  struct Callee {
    Sums count;
    Sums cost;
    bool own = false;
    std::map<SourceLine, Calls> lines;

    /// What the present calls of own code cost at their earlier price.
    [[nodiscard]] double charge(double direction) const {
      if (count.before == 0) return count.after == 0 ? cost.before : cost.after;
      const double added = (count.after - count.before) * cost.before / count.before;
      if (direction < 0 || added <= 0) return cost.before + added;
      // The new calls may be small ones, and have cost no more than all the calls have grown by.
      return cost.before + std::clamp(cost.after - cost.before, 0.0, added);
    }
  };
  /// One function, or all that call each other on either side.
  struct Group {
    Strings members;
    /// To the callers outside it.
    Sums charged;
  };

  /// Edited lines that stand together count as one, since their work may only have moved among
  /// them.
  struct Stretch {
    SourceLine start;
    double excess = 0;
    const std::pair<const SourceLine, Line>* dearest = nullptr;
  };
  /// One function's expenses, by line and by callee.
  struct Account {
    std::map<SourceLine, Line> lines;
    std::map<std::string, Callee> callees;
    double excess = 0;
    /// All that it costs, but for its calls within its group.
    Sums work;
    /// The count of those, and their part of `excess`.
    Sums recursive_calls;
    double recursive_excess = 0;
  };

  static void absorb(Payer& payer, const Payer& other) {
    payer.growth += other.growth;
    for (const GrownCall& more : other.calls) {
      const auto call =
          std::find_if(payer.calls.begin(), payer.calls.end(),
                       [&](const GrownCall& known) { return known.callee == more.callee; });
      if (call == payer.calls.end()) continue;
      call->count = {call->count.before + more.count.before, call->count.after + more.count.after};
      call->cost = {call->cost.before + more.cost.before, call->cost.after + more.cost.after};
    }
  }

  /// The innermost frame that was edited, or else the innermost.
  [[nodiscard]] StackFrame frame_of(const std::string& host, const Expense& expense,
                                    bool is_after) const {
    std::vector<StackFrame> stack = expense.stack;
    for (StackFrame& frame : stack) {
      if (!is_after) frame.source = sources_.now(frame.source);
      if (sources_.edit_around(frame.source)) return frame;
    }
    return stack.empty() ? StackFrame{host} : stack.front();
  }

  void find_groups() {
    for (const std::string& first : keys_of_both(before_.functions(), after_.functions())) {
      if (!group_of_.try_emplace(first, groups_.size()).second) continue;
      Strings members = {first};
      for (size_t i = 0; i < members.size(); ++i) {
        for (const CostGraph* graph : {&before_, &after_}) {
          const CostNode* node = find_value(graph->functions(), members[i]);
          if (node == nullptr) continue;
          for (const std::string& member : graph->members(node->cycle)) {
            if (group_of_.try_emplace(member, groups_.size()).second) members.push_back(member);
          }
        }
      }
      groups_.push_back({std::move(members)});
    }
  }

  template <typename Visit>
  void each_expense(const std::string& name, Visit visit) const {
    for (const bool is_after : {true, false}) {
      const CostNode* node = find_value((is_after ? after_ : before_).functions(), name);
      for (size_t i = 0; node != nullptr && i < node->expenses.size(); ++i)
        visit(node->expenses[i], is_after);
    }
  }

  [[nodiscard]] std::map<std::string, Callee> callees_of(const std::string& name) const {
    std::map<std::string, Callee> callees;
    each_expense(name, [&](const Expense& expense, bool is_after) {
      Callee& callee = callees[expense.callee];
      callee.count.on(is_after) += expense.count;
      callee.cost.on(is_after) += expense.cost;
      callee.own = callee.own || expense.own;
    });
    return callees;
  }

  [[nodiscard]] Sums times_called(const std::string& name) const {
    const auto in = [&](const CostGraph& graph) {
      const CostNode* node = find_value(graph.functions(), name);
      return node != nullptr ? node->called : 0;
    };
    return {in(before_), in(after_)};
  }

  /// `scale` is how many times its earlier work is not held against it. A recursive call is charged
  /// with `depth` times what one call of its callee cost without further recursion.
  [[nodiscard]] Account account_of(const std::string& name, double scale, double depth) const {
    Account account{.callees = callees_of(name)};
    const double more_often = times_called(name).ratio();
    each_expense(name, [&](const Expense& expense, bool is_after) {
      Callee& callee = account.callees[expense.callee];
      const CostGraph& graph = is_after ? after_ : before_;
      const bool is_recursive = expense.own && group_of_.at(expense.callee) == group_of_.at(name);
      double cost = expense.cost;
      if (is_recursive) {
        const CostNode* earlier = find_value(before_.functions(), expense.callee);
        const CostNode& node =
            earlier != nullptr ? *earlier : after_.functions().at(expense.callee);
        cost = depth * expense.count * node.local / std::max(node.called, 1.0);
      } else if (expense.own && is_after && callee.count.after > 0) {
        cost = callee.charge(direction_) * expense.count / callee.count.after;
      }
      const double excess = is_after ? cost : -(is_recursive ? more_often : scale) * cost;
      const StackFrame frame = frame_of(name, expense, is_after);
      account.lines.try_emplace(frame.source, Line{frame.function}).first->second.excess += excess;
      Calls& calls = callee.lines[frame.source];
      calls.count.on(is_after) += expense.count;
      // The profile counts the work of a nested call once for each call around it.
      calls.cost.on(is_after) += graph.is_recursive(graph.functions().at(name), expense)
                                     ? graph.inclusive(graph.functions().at(name).cycle) *
                                           expense.count / std::max(callee.count.on(is_after), 1.0)
                                     : expense.cost;
      calls.excess += excess;
      account.excess += excess;
      if (is_recursive) {
        account.recursive_calls.on(is_after) += expense.count;
        account.recursive_excess += excess;
      } else {
        account.work.on(is_after) += cost;
      }
    });
    return account;
  }

  /// How many times its earlier work a member of a cycle may do by no doing of its own. That
  /// follows how often it is called, but a call that ends the recursion has another price than one
  /// that goes on, so any growth up to that of either kind is explained. An edit explains it
  /// better.
  [[nodiscard]] double scale_in_cycle(const std::string& name, const Account& account,
                                      double of_group) const {
    const Sums called = times_called(name);
    const Sums ends{called.before - account.recursive_calls.before,
                    called.after - account.recursive_calls.after};
    const bool ends_count = ends.before > 0 && ends.after > 0 && !edit_in(name, {});
    const auto [least, most] =
        std::minmax({of_group, called.ratio(), ends_count ? ends.ratio() : of_group});
    return std::clamp(account.work.ratio(), least, most);
  }

  /// Within a cycle, the members that make more calls per call pay for all that those lead to, in
  /// the proportion of those calls. Where there is none, each member pays for its own work.
  [[nodiscard]] std::map<std::string, Account> accounts_of(const Group& group) const {
    const double scale = group.charged.ratio();
    std::map<std::string, Account> accounts;
    for (const std::string& name : group.members) accounts[name] = account_of(name, scale, 0);
    if (group.members.size() == 1) return accounts;

    double spared = 0;
    for (const auto& [name, account] : accounts)
      spared += (scale_in_cycle(name, account, scale) - scale) * account.work.before;
    // As one member makes more calls, more of another's end the recursion. That saves nothing.
    std::set<std::string> causes;
    double of_one_level = 0;
    for (const std::string& name : group.members) {
      const double of_calls = account_of(name, scale, 1).recursive_excess;
      if (of_calls * spared <= 0 || std::abs(of_calls) < 0.001) continue;
      causes.insert(name);
      of_one_level += of_calls;
    }
    if (causes.empty()) return accounts;
    for (auto& [name, account] : accounts) {
      account = account_of(name, scale_in_cycle(name, account, scale),
                           causes.contains(name) ? spared / of_one_level : 0);
    }
    return accounts;
  }

  [[nodiscard]] SourceLine start_of_stretch(const SourceLine& source) const {
    return {source.file, sources_.edit_around(source).value_or(source.line)};
  }

  /// The likeliest cause first.
  [[nodiscard]] std::vector<Stretch> stretches_of(const Account& account) const {
    std::map<SourceLine, Stretch> by_start;
    for (const auto& entry : account.lines) {
      const SourceLine start = start_of_stretch(entry.first);
      Stretch& stretch = by_start.try_emplace(start, Stretch{start}).first->second;
      stretch.excess += entry.second.excess;
      if (stretch.dearest == nullptr ||
          (entry.second.excess - stretch.dearest->second.excess) * direction_ > 0)
        stretch.dearest = &entry;
    }
    std::vector<Stretch> stretches;
    stretches.reserve(by_start.size());
    for (const auto& [start, stretch] : by_start) stretches.push_back(stretch);
    // A compiler moves instructions between lines as it likes, so an edit is the likelier cause.
    const auto weight = [&](const Stretch& stretch) {
      return stretch.excess * direction_ * (sources_.edit_around(stretch.start) ? 4 : 1);
    };
    std::stable_sort(stretches.begin(), stretches.end(),
                     [&](const Stretch& a, const Stretch& b) { return weight(a) > weight(b); });
    return stretches;
  }

  /// The likeliest line pays for the whole function, but for other edits that have clearly added
  /// work of their own.
  [[nodiscard]] std::vector<Payer> payers_in(const std::string& name,
                                             const Account& account) const {
    const std::vector<Stretch> stretches = stretches_of(account);
    if (stretches.empty()) return {};
    std::vector<Payer> payers;
    std::set<SourceLine> apart;
    double rest = account.excess;
    for (const Stretch& stretch : std::span(stretches).subspan(1)) {
      const bool is_large = stretch.excess * direction_ * 10 >= std::abs(account.excess);
      // Otherwise work has only moved there.
      const bool fits =
          (rest - stretch.excess) * direction_ >= stretches[0].excess * direction_ * 0.8;
      if (!sources_.edit_around(stretch.start) || !is_large || !fits) continue;
      payers.push_back(payer_at(name, account, stretch,
                                [&](const SourceLine& start) { return start == stretch.start; }));
      apart.insert(stretch.start);
      rest -= stretch.excess;
    }
    payers.push_back(payer_at(name, account, {stretches[0].start, rest, stretches[0].dearest},
                              [&](const SourceLine& start) { return !apart.contains(start); }));
    return payers;
  }

  /// With the calls from those stretches whose starts pass `has`.
  [[nodiscard]] Payer payer_at(const std::string& name, const Account& account,
                               const Stretch& stretch,
                               const std::function<bool(const SourceLine&)>& has) const {
    Payer payer{{stretch.dearest->second.function, stretch.dearest->first},
                name,
                std::llround(stretch.excess)};
    std::multimap<double, GrownCall, std::greater<>> grown;
    for (const auto& [callee_name, callee] : account.callees) {
      Calls all;
      const std::pair<const SourceLine, Calls>* dearest = nullptr;
      for (const auto& line : callee.lines) {
        if (!has(start_of_stretch(line.first))) continue;
        all.add(line.second);
        if (dearest == nullptr || (line.second.excess - dearest->second.excess) * direction_ > 0)
          dearest = &line;
      }
      if (!callee_name.empty() && dearest != nullptr &&
          all.excess * direction_ * 20 >= stretch.excess * direction_)
        grown.emplace(all.excess * direction_, GrownCall{callee_name, dearest->first,
                                                         all.count.rounded(), all.cost.rounded()});
    }
    for (const auto& [excess, call] : grown) {
      if (payer.calls.size() < most_grown_calls) payer.calls.push_back(call);
    }
    return payer;
  }

  /// The edited line of a function that ran and lies nearest to `line`.
  [[nodiscard]] std::optional<StackFrame> edit_in(const std::string& name,
                                                  const SourceLine& line) const {
    const CostNode* node = find_value(after_.functions(), name);
    const auto distance = [&](const StackFrame& frame) {
      return std::pair(frame.source.file != line.file,
                       magnitude(Amount{frame.source.line} - line.line));
    };
    std::optional<StackFrame> nearest;
    for (size_t i = 0; node != nullptr && i < node->expenses.size(); ++i) {
      const StackFrame frame = frame_of(name, node->expenses[i], true);
      if (sources_.edit_around(frame.source) && (!nearest || distance(frame) < distance(*nearest)))
        nearest = frame;
    }
    return nearest;
  }

  [[nodiscard]] std::optional<StackFrame> edit_leading_to(const Payer& payer) const {
    std::deque<std::pair<std::string, SourceLine>> waiting = {{payer.host, payer.place.source}};
    for (std::set<std::string> seen = {payer.host}; !waiting.empty(); waiting.pop_front()) {
      const auto& [name, line] = waiting.front();
      if (std::optional<StackFrame> edit = edit_in(name, line)) return edit;
      auto callers = value_or_empty(callers_, name);
      std::stable_sort(callers.begin(), callers.end(), [](const auto& a, const auto& b) {
        return a.second->cost > b.second->cost;
      });
      for (const auto& [caller, call] : callers) {
        if (seen.insert(*caller).second)
          waiting.emplace_back(*caller, frame_of(*caller, *call, true).source);
      }
    }
    return std::nullopt;
  }

  const CostGraph before_;
  const CostGraph after_;
  const EditedSources& sources_;
  double direction_;
  std::map<std::string, std::vector<std::pair<const std::string*, const Expense*>>> callers_;
  std::vector<Group> groups_;
  std::map<std::string, size_t> group_of_;
};

/// Each with its calls into libraries.
std::vector<Payer> dearest_lines(const CostGraph& graph) {
  std::map<std::pair<std::string, SourceLine>, Payer> by_place;
  for (const auto& [name, node] : graph.functions()) {
    for (const Expense& expense : node.expenses) {
      if (expense.own || expense.cost < 1) continue;
      const StackFrame place = expense.stack.empty() ? StackFrame{name} : expense.stack.front();
      Payer& payer =
          by_place.try_emplace({place.function, place.source}, Payer{place, name}).first->second;
      const Change cost{0, std::llround(expense.cost)};
      payer.growth += cost.after;
      if (!expense.callee.empty() &&
          (payer.calls.empty() || cost.after > payer.calls[0].cost.after))
        payer.calls = {{expense.callee, place.source, {0, std::llround(expense.count)}, cost}};
    }
  }
  std::vector<Payer> payers;
  payers.reserve(by_place.size());
  for (auto& [place, payer] : by_place) payers.push_back(std::move(payer));
  PayerFinder::sort_by_size(payers);
  payers.resize(std::min(payers.size(), most_payers));
  return payers;
}

/// The shares of calls are estimates, and could overshoot.
void keep_within_total(Growth& growth) {
  const auto limit = [&](Change& cost) {
    cost = {std::min(cost.before, growth.total.before), std::min(cost.after, growth.total.after)};
  };
  for (Payer& payer : growth.payers) {
    payer.growth = std::clamp(payer.growth, -growth.total.before, growth.total.after);
    for (GrownCall& call : payer.calls) limit(call.cost);
    for (LineDifference& line : payer.lines) limit(line.cost);
  }
  for (FlameBox& box : growth.flames) limit(box.cost);
}

}  // namespace

void explain_growth(Growth& growth, const Breakdown* before, const Breakdown& after) {
  const std::optional<size_t> column = column_of(after, growth.metric);
  if (!column) return;
  if (before != nullptr && !column_of(*before, growth.metric)) before = nullptr;
  const size_t earlier_column =
      before != nullptr ? column_of(*before, growth.metric).value_or(0) : 0;
  growth.has_baseline_lines = before != nullptr;
  for (size_t party = 0; party < party_names.size(); ++party)
    growth.parties.push_back({before != nullptr ? before->parties.at(party).at(earlier_column) : 0,
                              after.parties.at(party).at(*column)});

  const CostGraph present(after, *column);
  const EditedSources sources(before != nullptr ? *before : after, after);
  std::optional<CostGraph> earlier;
  if (before != nullptr) {
    earlier.emplace(*before, earlier_column);
    growth.payers =
        PayerFinder(*earlier, present, sources, growth.total.after < growth.total.before ? -1 : 1)
            .payers();
    growth.flames = flames_between(*earlier, present, growth.total);
  } else {
    growth.payers = dearest_lines(present);
  }
  for (Payer& payer : growth.payers) {
    std::map<uint64_t, Sums> lines;
    add_line_costs(present, true, sources, payer.place.source, lines);
    if (earlier) add_line_costs(*earlier, false, sources, payer.place.source, lines);
    for (const auto& [line, costs] : lines)
      payer.lines.push_back({0, {{payer.place.source.file, line}}, costs.rounded()});
  }
  keep_within_total(growth);
}

}  // namespace samegrind
