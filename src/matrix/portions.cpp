#include "matrix/portions.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "matrix/identity.h"
#include "measure/own_code.h"

namespace samegrind {

Locator PortionGroup::locator() const {
  return [this](std::string_view object, uint64_t address) {
    std::optional<CodePlace> place;
    for (size_t i = 0; !place && i < locators.size(); ++i) place = locators[i](object, address);
    return place;
  };
}

Toolchain system_toolchain_of(const Portion& portion) {
  Toolchain toolchain = portion.machine;
  toolchain.compilers = {portion.facts.compiler};
  std::set<const RunInputs*> seen;
  const auto add = [&](const auto& file) {
    toolchain.libraries[std::string(file_name(file.first))] = to_hex(file.second, 12);
  };
  for (const Measurement* run : portion.runs) {
    if (!seen.insert(run->inputs.get()).second) continue;
    for (const auto& file : run->inputs->objects) {
      if (is_system_program(file.first) || file.first.starts_with("/lib")) add(file);
    }
    for (const auto& file : run->inputs->others) {
      if (is_profiler_tool(file.first)) add(file);
    }
  }
  return toolchain;
}

std::vector<PortionGroup> group_portions(
    const std::vector<Portion>& portions,
    const std::function<Toolchain(const Portion&)>& toolchain_of) {
  std::vector<PortionGroup> groups;
  for (const Portion& portion : portions) {
    if (portion.runs.empty()) continue;
    const Toolchain toolchain = toolchain_of(portion);
    auto group = std::find_if(groups.begin(), groups.end(), [&](const PortionGroup& known) {
      return contradictions(known.toolchain, toolchain).empty();
    });
    if (group == groups.end()) group = groups.emplace(groups.end());
    group->toolchain.complete_from(toolchain);
    group->shards.push_back(portion.shard);
    group->runs.insert(group->runs.end(), portion.runs.begin(), portion.runs.end());
    group->locators.push_back(portion.locate);
  }
  return groups;
}

}  // namespace samegrind
