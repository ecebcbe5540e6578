#include "judge/difference/cost_graph.h"

#include <algorithm>
#include <set>

#include "base/keys.h"
#include "model/metric.h"

namespace samegrind {

class CostGraph::Folding {
 public:
  Folding(const CostGraph& graph, const CostGraph& other)
      : all_(graph.functions_), other_(other.functions_) {
    for (const auto& [name, node] : all_) {
      for (const Expense& expense : node.expenses) {
        if (!expense.own) slight_ += expense.cost / 2000;
        if (expense.own && expense.callee != name) has_caller_.insert(expense.callee);
      }
    }
  }

  std::map<std::string, CostNode> fold() {
    std::map<std::string, CostNode> folded;
    for (const auto& [name, node] : all_) {
      if (!is_folded(name)) add(node, 1, {}, folded[name] = {node.called});
    }
    return folded;
  }

 private:
  [[nodiscard]] bool is_folded(const std::string& name) const {
    return !other_.contains(name) && has_caller_.contains(name);
  }

  void add(const CostNode& node, double share, const std::vector<StackFrame>& outer,
           CostNode& host) {
    for (Expense expense : node.expenses) {
      expense.count *= share;
      expense.cost *= share;
      expense.stack.insert(expense.stack.end(), outer.begin(), outer.end());
      if (expense.own && is_folded(expense.callee)) {
        add_call(std::move(expense), host);
      } else {
        host.expenses.push_back(std::move(expense));
      }
    }
  }

  void add_call(Expense call, CostNode& host) {
    // The share that was taken of it includes its recursive calls.
    if (open_.contains(call.callee)) return;
    // The paths through a call graph are too many to follow all, so a slight call stays whole.
    if (call.cost <= slight_ || ++inlined_ > most_inlined) {
      call.own = false;
      host.expenses.push_back(std::move(call));
      return;
    }
    const CostNode& callee = all_.at(call.callee);
    double entries = callee.called;
    for (const Expense& inner : callee.expenses)
      entries -= inner.callee == call.callee ? inner.count : 0;
    open_.insert(call.callee);
    add(callee, std::min(1.0, call.count / std::max(entries, 1.0)), call.stack, host);
    open_.erase(call.callee);
  }

  static constexpr size_t most_inlined = 5000;

  const std::map<std::string, CostNode>& all_;
  const std::map<std::string, CostNode>& other_;
  std::set<std::string> has_caller_;
  std::set<std::string> open_;
  double slight_ = 0;
  size_t inlined_ = 0;
};

CostGraph::CostGraph(const Breakdown& breakdown, size_t metric) {
  for (const auto& [name, function] : breakdown.functions) {
    CostNode& node = functions_[name] = {static_cast<double>(function.called)};
    for (const Payment& payment : function.payments) {
      node.expenses.push_back({payment.stack, payment.callee,
                               payment.own && breakdown.functions.contains(payment.callee),
                               static_cast<double>(payment.count),
                               static_cast<double>(payment.costs.at(metric))});
    }
  }
  link(breakdown.metrics.at(metric) == allocations_metric || breakdown.lacks_call_costs);
}

CostGraph CostGraph::folded_to(const CostGraph& other) const {
  CostGraph folded;
  folded.functions_ = Folding(*this, other).fold();
  folded.link(false);
  return folded;
}

bool CostGraph::is_recursive(const CostNode& caller, const Expense& expense) const {
  return expense.own && functions_.at(expense.callee).cycle == caller.cycle;
}

double CostGraph::inclusive(size_t cycle) const {
  double sum = 0;
  for (const std::string& name : cycles_.at(cycle)) sum += functions_.at(name).local;
  return sum;
}

void CostGraph::link(bool by_share) {
  find_cycles();
  std::vector<double> entries(cycles_.size());
  for (const auto& [name, node] : functions_) {
    for (const Expense& expense : node.expenses) {
      if (expense.own && !is_recursive(node, expense))
        entries[functions_.at(expense.callee).cycle] += expense.count;
    }
  }
  for (const Strings& members : cycles_) {
    for (const std::string& name : members) {
      CostNode& node = functions_.at(name);
      for (Expense& expense : node.expenses) {
        if (is_recursive(node, expense)) continue;
        if (by_share && expense.own) {
          const size_t callee = functions_.at(expense.callee).cycle;
          expense.cost = inclusive(callee) * expense.count / std::max(entries[callee], 1.0);
        }
        node.local += expense.cost;
      }
    }
  }
}

/// Tarjan's algorithm, with a stack of its own, since a chain of calls may be long.
void CostGraph::find_cycles() {
  struct Visit {
    const std::string* name;
    size_t position;
    size_t lowest;
    size_t next = 0;
  };
  constexpr size_t done = SIZE_MAX;
  std::map<std::string_view, size_t> positions;
  Strings open;
  std::vector<Visit> path;
  const auto enter = [&](const std::string& name) {
    const auto [known, is_new] = positions.try_emplace(name, open.size());
    if (is_new) {
      path.push_back({&name, open.size(), open.size()});
      open.push_back(name);
    } else if (!path.empty()) {
      path.back().lowest = std::min(path.back().lowest, known->second);
    }
  };
  for (const auto& entry : functions_) {
    for (enter(entry.first); !path.empty();) {
      const std::vector<Expense>& expenses = functions_.at(*path.back().name).expenses;
      if (path.back().next < expenses.size()) {
        if (const Expense& expense = expenses[path.back().next++]; expense.own)
          enter(expense.callee);
        continue;
      }
      const Visit left = path.back();
      path.pop_back();
      if (left.lowest < left.position) {
        path.back().lowest = std::min(path.back().lowest, left.lowest);
        continue;
      }
      cycles_.emplace_back(open.begin() + static_cast<ptrdiff_t>(left.position), open.end());
      open.resize(left.position);
      for (const std::string& member : cycles_.back()) {
        positions.at(member) = done;
        functions_.at(member).cycle = cycles_.size() - 1;
      }
    }
  }
}

}  // namespace samegrind
