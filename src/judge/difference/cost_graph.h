// One metric of a breakdown, as a graph of the user's functions.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "model/breakdown.h"

namespace samegrind {

/// A `Payment` in one metric. Shares of calls need fractions.
struct Expense {
  std::vector<StackFrame> stack;
  std::string callee;
  bool own = false;
  double count = 0;
  double cost = 0;
};

struct CostNode {
  double called = 0;
  std::vector<Expense> expenses;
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
  [[nodiscard]] bool is_recursive(const CostNode& caller, const Expense& expense) const;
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

}  // namespace samegrind
