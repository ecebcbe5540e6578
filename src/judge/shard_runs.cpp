#include "judge/shard_runs.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "engine/own_code.h"
#include "runs/identity.h"

namespace samegrind {

Locator ToolchainGroup::locator() const {
  return [this](std::string_view object, uint64_t address) {
    std::optional<CodePlace> place;
    for (size_t i = 0; !place && i < locators.size(); ++i) place = locators[i](object, address);
    return place;
  };
}

Toolchain system_toolchain_of(const ShardRuns& shard) {
  Toolchain toolchain = shard.machine;
  toolchain.compilers = {shard.facts.compiler};
  std::set<const RunInputs*> seen;
  const auto add = [&](const auto& file) {
    toolchain.libraries[std::string(file_name(file.first))] = to_hex(file.second, 12);
  };
  for (const Sample* run : shard.runs) {
    if (!seen.insert(run->inputs.get()).second) continue;
    for (const auto& file : run->inputs->objects) {
      if (is_machine(owner_of({.object = file.first}))) add(file);
    }
    for (const auto& file : run->inputs->others) {
      if (is_profiler_tool(file.first)) add(file);
    }
  }
  return toolchain;
}

std::vector<ToolchainGroup> group_by_toolchain(
    const std::vector<ShardRuns>& shards,
    const std::function<Toolchain(const ShardRuns&)>& toolchain_of) {
  std::vector<ToolchainGroup> groups;
  for (const ShardRuns& shard : shards) {
    if (shard.runs.empty()) continue;
    const Toolchain toolchain = toolchain_of(shard);
    auto group = std::find_if(groups.begin(), groups.end(), [&](const ToolchainGroup& known) {
      return contradictions(known.toolchain, toolchain).empty();
    });
    if (group == groups.end()) group = groups.emplace(groups.end());
    group->toolchain.complete_from(toolchain);
    group->shards.push_back(shard.name);
    group->runs.insert(group->runs.end(), shard.runs.begin(), shard.runs.end());
    group->locators.push_back(shard.locate);
  }
  return groups;
}

}  // namespace samegrind
