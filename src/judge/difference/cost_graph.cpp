#include "judge/difference/cost_graph.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "base/keys.h"
#include "model/metric.h"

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
    for (const CostItem& item : node.items) {
      if (item.own && !graph.is_recursive(node, item))
        entered.insert(graph.node(item.callee).cycle);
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
  const CostNode& node = graph.node(name);
  const bool is_entry = flame.kind == Flame::Kind::entry;
  const double share = std::min(
      1.0, flame.cost / std::max(is_entry ? graph.inclusive(node.cycle) : node.local, 1.0));
  Flames above;
  for (const CostItem& item : node.items) {
    if (item.callee.empty() || graph.is_recursive(node, item)) continue;
    Flame& callee = above[item.callee];
    callee = {callee.cost + item.cost * share,
              item.own ? Flame::Kind::entry : Flame::Kind::library};
  }
  for (const std::string& member : is_entry ? graph.members(node.cycle) : Strings()) {
    if (member != name) above[member] = {graph.node(member).local * share, Flame::Kind::member};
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

class CostGraph::Folding {
 public:
  Folding(const CostGraph& graph, const CostGraph& other)
      : all_(graph.functions_), other_(other.functions_) {
    for (const auto& [name, node] : all_) {
      for (const CostItem& item : node.items) {
        if (!item.own) slight_ += item.cost / 2000;
        if (item.own && item.callee != name) has_caller_.insert(item.callee);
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
    for (CostItem item : node.items) {
      item.count *= share;
      item.cost *= share;
      item.stack.insert(item.stack.end(), outer.begin(), outer.end());
      if (item.own && is_folded(item.callee)) {
        add_call(std::move(item), host);
      } else {
        host.items.push_back(std::move(item));
      }
    }
  }

  void add_call(CostItem call, CostNode& host) {
    // The share that was taken of it includes its recursive calls.
    if (open_.contains(call.callee)) return;
    // The paths through a call graph are too many to follow all, so a slight call stays whole.
    if (call.cost <= slight_ || ++inlined_ > most_inlined) {
      call.own = false;
      host.items.push_back(std::move(call));
      return;
    }
    const CostNode& callee = all_.at(call.callee);
    double entries = callee.called;
    for (const CostItem& inner : callee.items)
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
    for (const LineCost& line_cost : function.line_costs) {
      node.items.push_back({line_cost.stack, line_cost.callee,
                            line_cost.own && breakdown.functions.contains(line_cost.callee),
                            static_cast<double>(line_cost.count),
                            static_cast<double>(line_cost.costs.at(metric))});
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

const CostNode& CostGraph::node(const std::string& name) const {
  static const CostNode absent;
  const CostNode* found = find_value(functions_, name);
  return found != nullptr ? *found : absent;
}

bool CostGraph::is_recursive(const CostNode& caller, const CostItem& item) const {
  return item.own && functions_.at(item.callee).cycle == caller.cycle;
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
    for (const CostItem& item : node.items) {
      if (item.own && !is_recursive(node, item))
        entries[functions_.at(item.callee).cycle] += item.count;
    }
  }
  for (const Strings& members : cycles_) {
    for (const std::string& name : members) {
      CostNode& node = functions_.at(name);
      for (CostItem& item : node.items) {
        if (is_recursive(node, item)) continue;
        if (by_share && item.own) {
          const size_t callee = functions_.at(item.callee).cycle;
          item.cost = inclusive(callee) * item.count / std::max(entries[callee], 1.0);
        }
        node.local += item.cost;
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
      const std::vector<CostItem>& items = functions_.at(*path.back().name).items;
      if (path.back().next < items.size()) {
        if (const CostItem& item = items[path.back().next++]; item.own) enter(item.callee);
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

std::vector<FlameBox> flames_between(const CostGraph& before, const CostGraph& after,
                                     const Change& total) {
  const double least =
      std::max(1.0, static_cast<double>(std::max(total.before, total.after)) / 200);
  FlameBuilder builder{before, after, least, {{"all", 0, total}}};
  builder.add(roots_of(before), roots_of(after), 1);
  return std::move(builder.boxes);
}

}  // namespace samegrind
