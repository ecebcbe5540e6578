#include "judge/difference/flames.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <set>

#include "base/keys.h"

namespace samegrind {

namespace {

/// What a box stands for in one of the two graphs.
struct Flame {
  /// A library's call has nothing on it, and a member of a cycle only what it calls outside that.
  enum class Kind { library, entry, member };

  double cost = 0;
  Kind kind = Kind::library;
};

using Flames = std::map<std::string, Flame>;

Flames roots_of(const CostGraph& graph) {
  std::set<size_t> entered;
  for (const auto& [name, node] : graph.functions()) {
    for (const Expense& expense : node.expenses) {
      if (expense.own && !graph.is_recursive(node, expense))
        entered.insert(graph.functions().at(expense.callee).cycle);
    }
  }
  Flames roots;
  for (const auto& [name, node] : graph.functions()) {
    if (entered.insert(node.cycle).second)
      roots[graph.members(node.cycle).front()] = {graph.inclusive(node.cycle), Flame::Kind::entry};
  }
  return roots;
}

Flames standing_on(const CostGraph& graph, const std::string& name, const Flame& flame) {
  if (flame.kind == Flame::Kind::library) return {};
  const CostNode& node = graph.functions().at(name);
  const bool is_entry = flame.kind == Flame::Kind::entry;
  const double share = std::min(
      1.0, flame.cost / std::max(is_entry ? graph.inclusive(node.cycle) : node.local, 1.0));
  Flames above;
  for (const Expense& expense : node.expenses) {
    if (expense.callee.empty() || graph.is_recursive(node, expense)) continue;
    Flame& callee = above[expense.callee];
    callee = {callee.cost + expense.cost * share,
              expense.own ? Flame::Kind::entry : Flame::Kind::library};
  }
  for (const std::string& member : is_entry ? graph.members(node.cycle) : Strings()) {
    if (member != name)
      above[member] = {graph.functions().at(member).local * share, Flame::Kind::member};
  }
  return above;
}

struct FlameBuilder {
  void add(const Flames& earlier, const Flames& present, unsigned depth) {
    constexpr unsigned deepest = 30;
    for (const std::string& name : keys_of_both(earlier, present)) {
      const Flame was = value_or_empty(earlier, name);
      const Flame is = value_or_empty(present, name);
      if (depth > deepest || std::max(was.cost, is.cost) < least) continue;
      boxes.push_back({name, depth, {std::llround(was.cost), std::llround(is.cost)}});
      add(standing_on(before, name, was), standing_on(after, name, is), depth + 1);
    }
  }

  const CostGraph& before;
  const CostGraph& after;
  double least;
  std::vector<FlameBox> boxes;
};

}  // namespace

std::vector<FlameBox> flames_between(const CostGraph& before, const CostGraph& after,
                                     const Change& total) {
  const double least =
      std::max(1.0, static_cast<double>(std::max(total.before, total.after)) / 200);
  FlameBuilder builder{before, after, least, {{"all", 0, total}}};
  builder.add(roots_of(before), roots_of(after), 1);
  return std::move(builder.boxes);
}

}  // namespace samegrind
