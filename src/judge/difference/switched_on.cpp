#include "judge/difference/switched_on.h"

#include <algorithm>
#include <map>
#include <vector>

#include "base/keys.h"
#include "base/text.h"
#include "judge/difference/cost_graph.h"

namespace samegrind {
namespace {

/// For each line that lies in conditional blocks, the lines that begin those, the innermost last.
using BlocksByLine = std::map<SourceLine, std::vector<uint64_t>>;

void add_blocks(const std::string& path, std::string_view text, BlocksByLine& blocks) {
  std::vector<uint64_t> open;
  for (uint64_t number = 1; !text.empty(); ++number) {
    const std::string_view line = trim(take_line(text));
    const std::string_view directive = line.starts_with('#') ? trim(line.substr(1)) : "";
    if (starts_with_any(directive, {"el", "endif"}) && !open.empty()) open.pop_back();
    if (starts_with_any(directive, {"if", "el"})) open.push_back(number);
    if (!open.empty()) blocks[{path, number}] = open;
  }
}

std::set<SourceLine> blocks_around(const std::vector<StackFrame>& stack,
                                   const BlocksByLine& blocks) {
  std::set<SourceLine> found;
  for (const StackFrame& frame : stack) {
    for (const uint64_t line : value_or_empty(blocks, frame.source))
      found.insert({frame.source.file, line});
  }
  return found;
}

std::set<SourceLine> blocks_that_ran(const Breakdown& breakdown, const BlocksByLine& blocks) {
  std::set<SourceLine> ran;
  for (const auto& [name, function] : breakdown.functions) {
    for (const LineCost& cost : function.line_costs) ran.merge(blocks_around(cost.stack, blocks));
  }
  return ran;
}

}  // namespace

SwitchedOn switched_on(const Breakdown& before, const Breakdown& after, const std::string& metric,
                       const std::function<std::string(const std::string&)>& text_of) {
  BlocksByLine blocks;
  for (const auto& [path, lines] : after.sources) {
    if (value_or_empty(before.sources, path) == lines) add_blocks(path, text_of(path), blocks);
  }
  const std::set<SourceLine> ran_before = blocks_that_ran(before, blocks);
  const auto column = std::ranges::find(after.metrics, metric);
  if (blocks.empty() || column == after.metrics.end() ||
      !std::ranges::includes(blocks_that_ran(after, blocks), ran_before))
    return {};
  const CostGraph graph(after, static_cast<size_t>(column - after.metrics.begin()));
  SwitchedOn most;
  for (const auto& [name, earlier] : before.functions) {
    const OwnFunction* present = find_value(after.functions, name);
    if (present == nullptr || present->code_size <= earlier.code_size) continue;
    SwitchedOn here;
    const CostNode& node = graph.node(name);
    for (const CostItem& item : node.items) {
      std::set<SourceLine> around = blocks_around(item.stack, blocks);
      std::erase_if(around, [&](const SourceLine& block) { return ran_before.contains(block); });
      if (around.empty() || graph.is_recursive(node, item)) continue;
      here.blocks.merge(around);
      here.cost += std::llround(item.cost);
    }
    if (here.cost > most.cost) most = std::move(here);
  }
  return most;
}

}  // namespace samegrind
