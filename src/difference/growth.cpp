// A function pays for what it does beyond what it did before in as many calls: for its own
// instructions, for its calls into libraries, and for further calls of own code at their earlier
// price. So a function that is merely called more often is not blamed; its caller is.
#include "difference/growth.h"

#include <algorithm>
#include <cmath>
#include <deque>
#include <set>

#include "base/keys.h"
#include "difference/cost_graph.h"
#include "difference/edited_sources.h"
#include "difference/flames.h"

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
  }

  [[nodiscard]] std::vector<Payer> payers() const {
    // A function that is inlined in several others pays in each.
    std::map<std::pair<std::string, SourceLine>, std::vector<Payer>> by_place;
    for (const std::string& name : keys_of_both(before_.functions(), after_.functions())) {
      Payer payer = payer_in(name);
      if (static_cast<double>(payer.growth) * direction_ > 0)
        by_place[{payer.place.function, payer.place.source}].push_back(std::move(payer));
    }
    std::vector<Payer> all;
    for (auto& [place, alike] : by_place) {
      sort_by_size(alike);
      for (size_t i = 1; i < alike.size(); ++i) alike[0].growth += alike[i].growth;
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
  struct Callee {
    Sums count;
    Sums cost;
    std::map<SourceLine, double> lines;
    double excess = 0;
  };
  /// One function's expenses, by line and by callee.
  struct Account {
    std::map<SourceLine, Line> lines;
    std::map<std::string, Callee> callees;
    double excess = 0;
  };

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

  /// Of one call. In a cycle, a call's cost would include the caller's own.
  [[nodiscard]] double price_of(const std::string& name, const Callee& callee,
                                bool is_recursive) const {
    const CostNode* earlier = find_value(before_.functions(), name);
    const CostNode& node = earlier != nullptr ? *earlier : after_.functions().at(name);
    if (is_recursive) return node.local / std::max(node.called, 1.0);
    return callee.count.before > 0 ? callee.cost.before / callee.count.before
                                   : callee.cost.after / std::max(callee.count.after, 1.0);
  }

  [[nodiscard]] Account account_of(const std::string& name) const {
    const std::array nodes = {find_value(before_.functions(), name),
                              find_value(after_.functions(), name)};
    const bool was_called =
        nodes[0] != nullptr && nodes[1] != nullptr && nodes[0]->called > 0 && nodes[1]->called > 0;
    const double scale = was_called ? nodes[1]->called / nodes[0]->called : 1;
    const auto each_expense = [&](const auto& visit) {
      for (const bool is_after : {true, false}) {
        const CostNode* node = nodes.at(is_after ? 1 : 0);
        for (size_t i = 0; node != nullptr && i < node->expenses.size(); ++i)
          visit(node->expenses[i], is_after,
                (is_after ? after_ : before_).is_recursive(*node, node->expenses[i]));
      }
    };
    Account account;
    std::set<std::string> recursive;
    each_expense([&](const Expense& expense, bool is_after, bool is_recursive) {
      Callee& callee = account.callees[expense.callee];
      callee.count.on(is_after) += expense.count;
      callee.cost.on(is_after) += expense.cost;
      if (is_recursive) recursive.insert(expense.callee);
    });
    each_expense([&](const Expense& expense, bool is_after, bool /*is_recursive*/) {
      Callee& callee = account.callees[expense.callee];
      const double cost = expense.own ? expense.count * price_of(expense.callee, callee,
                                                                 recursive.contains(expense.callee))
                                      : expense.cost;
      const double excess = is_after ? cost : -scale * cost;
      const StackFrame frame = frame_of(name, expense, is_after);
      account.lines.try_emplace(frame.source, Line{frame.function}).first->second.excess += excess;
      callee.lines[frame.source] += excess;
      callee.excess += excess;
      account.excess += excess;
    });
    return account;
  }

  /// Edited lines that stand together count as one, since their work may only have moved among
  /// them.
  [[nodiscard]] StackFrame dearest_line(const Account& account) const {
    struct Stretch {
      double excess = 0;
      const std::pair<const SourceLine, Line>* dearest = nullptr;
    };
    std::map<SourceLine, Stretch> stretches;
    for (const auto& entry : account.lines) {
      const auto& [source, line] = entry;
      Stretch& stretch =
          stretches[{source.file, sources_.edit_around(source).value_or(source.line)}];
      stretch.excess += line.excess * direction_;
      if (stretch.dearest == nullptr ||
          (line.excess - stretch.dearest->second.excess) * direction_ > 0)
        stretch.dearest = &entry;
    }
    // A compiler moves instructions between lines as it likes, so an edit is the likelier cause.
    const auto weight = [&](const auto& entry) {
      return entry.second.excess * (sources_.edit_around(entry.first) ? 4 : 1);
    };
    const auto best =
        std::max_element(stretches.begin(), stretches.end(),
                         [&](const auto& a, const auto& b) { return weight(a) < weight(b); });
    return {best->second.dearest->second.function, best->second.dearest->first};
  }

  [[nodiscard]] Payer payer_in(const std::string& name) const {
    const Account account = account_of(name);
    if (account.lines.empty()) return {};
    Payer payer{dearest_line(account), name, std::llround(account.excess)};
    std::multimap<double, GrownCall, std::greater<>> calls;
    for (const auto& [callee_name, callee] : account.callees) {
      if (callee_name.empty() || callee.excess * direction_ * 20 < account.excess * direction_)
        continue;
      const auto line = std::max_element(callee.lines.begin(), callee.lines.end(),
                                         [&](const auto& a, const auto& b) {
                                           return a.second * direction_ < b.second * direction_;
                                         });
      calls.emplace(
          callee.excess * direction_,
          GrownCall{callee_name, line->first, callee.count.rounded(), callee.cost.rounded()});
    }
    for (const auto& [excess, call] : calls) {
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
}

}  // namespace samegrind
