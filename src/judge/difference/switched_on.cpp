#include "judge/difference/switched_on.h"

#include <algorithm>
#include <map>
#include <vector>

#include "base/keys.h"
#include "base/text.h"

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

std::set<SourceLine> blocks_around(const LineCost& cost, const BlocksByLine& blocks) {
  std::set<SourceLine> found;
  for (const StackFrame& frame : cost.stack) {
    for (const uint64_t line : value_or_empty(blocks, frame.source))
      found.insert({frame.source.file, line});
  }
  return found;
}

}  // namespace

SwitchedOn switched_on(const Breakdown& before, const Breakdown& after, const std::string& metric,
                       const std::function<std::string(const std::string&)>& text_of) {
  const auto column = std::ranges::find(after.metrics, metric);
  if (column == after.metrics.end()) return {};
  BlocksByLine blocks;
  for (const auto& [path, lines] : after.sources) {
    if (value_or_empty(before.sources, path) == lines) add_blocks(path, text_of(path), blocks);
  }
  std::set<SourceLine> ran_before;
  for (const auto& [name, function] : before.functions) {
    for (const LineCost& cost : function.line_costs) ran_before.merge(blocks_around(cost, blocks));
  }
  const auto new_blocks = [&](const LineCost& cost) {
    std::set<SourceLine> found = blocks_around(cost, blocks);
    std::erase_if(found, [&](const SourceLine& block) { return ran_before.contains(block); });
    return found;
  };
  const auto is_new = [&](const LineCost& cost) { return !new_blocks(cost).empty(); };
  SwitchedOn result;
  for (const auto& [name, function] : after.functions) {
    for (const LineCost& cost : function.line_costs) {
      if (!is_new(cost)) continue;
      result.blocks.insert(*new_blocks(cost).begin());
      // A function that is itself switched on counts by its own lines.
      const OwnFunction* callee = cost.own ? find_value(after.functions, cost.callee) : nullptr;
      if (callee == nullptr || !std::ranges::all_of(callee->line_costs, is_new))
        result.cost += cost.costs.at(static_cast<size_t>(column - after.metrics.begin()));
    }
  }
  return result;
}

}  // namespace samegrind
