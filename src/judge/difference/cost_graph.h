// One metric of a breakdown, as a graph of the user's functions, and two of those as a flame graph.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "model/breakdown.h"
#include "model/total.h"

namespace samegrind {

/// A `LineCost` in one metric. Shares of calls need fractions.
struct CostItem {
  std::vector<StackFrame> stack;
  std::string callee;
  bool own = false;
  double count = 0;
  double cost = 0;
};

struct CostNode {
  double called = 0;
  std::vector<CostItem> items;
  /// Functions that call each other, and so count each other's costs, share this number.
  size_t cycle = 0;
  /// Its cost with all that it calls outside its cycle.
  double local = 0;
};

class CostGraph {
 public:
  /// `metric` is an index into `Breakdown::metrics`.
  CostGraph(const Breakdown& breakdown, size_t metric);

  /// The same graph as if each function that `other` lacks were inlined. So a new name, a new
  /// helper or other inlining makes no difference between the two.
  [[nodiscard]] CostGraph folded_to(const CostGraph& other) const;

  [[nodiscard]] const std::map<std::string, CostNode>& functions() const { return functions_; }
  /// An empty one for a function that the graph lacks.
  [[nodiscard]] const CostNode& node(const std::string& name) const;
  [[nodiscard]] bool is_recursive(const CostNode& caller, const CostItem& item) const;
  /// The names of the functions that share a cycle.
  [[nodiscard]] const Strings& members(size_t cycle) const { return cycles_.at(cycle); }
  /// What they cost together, with all that they call.
  [[nodiscard]] double inclusive(size_t cycle) const;

 private:
  class Folding;

  CostGraph() = default;
  /// `by_share` is for a metric that the profile does not give for calls of own code.
  void link(bool by_share);
  void find_cycles();

  std::map<std::string, CostNode> functions_;
  /// Callees come before their callers.
  std::vector<Strings> cycles_;
};

/// A differential flame graph. It is an estimate: a profile has the cost of each call, but not of
/// each stack, so a function's callees are shared among its callers in proportion. Functions that
/// call each other stand side by side on the one through which they were entered.
std::vector<FlameBox> flames_between(const CostGraph& before, const CostGraph& after,
                                     const Change& total);

}  // namespace samegrind
