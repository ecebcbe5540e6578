#include "judge/golden/totals.h"

#include <algorithm>
#include <set>
#include <tuple>

#include "base/keys.h"

namespace samegrind {

namespace {

/// The compilers without their flags.
std::set<std::string> compiler_versions(const Toolchain& toolchain) {
  std::set<std::string> versions;
  for (const std::string& compiler : toolchain.compilers)
    versions.insert(compiler.substr(0, compiler.find(" -")));
  return versions;
}

/// A change of flags is one of the project, so it needs no file of its own.
bool is_same_system(const Toolchain& a, const Toolchain& b) {
  const std::set<std::string> ours = compiler_versions(a);
  const std::set<std::string> theirs = compiler_versions(b);
  return a.architecture == b.architecture && a.c_library == b.c_library &&
         std::ranges::any_of(ours,
                             [&](const std::string& version) { return theirs.contains(version); });
}

/// Takes out the measurements and the settings that the suite no longer has.
void drop_stale_totals(const ExpandedSuite& suite, const Program& program, const Samples& runs,
                       Golden& golden) {
  std::set<std::string> names;
  for (const Case& other : suite.cases) {
    if (other.program->name == program.name && !other.id.name.empty()) names.insert(other.id.name);
  }
  for (const Sample* run : runs) {
    for (const MeasuredCost& cost : run->costs) names.insert(cost.name);
  }
  std::erase_if(golden.totals, [&](const auto& entry) { return !names.contains(entry.first); });
  // `auto` picks other settings on another machine.
  if (suite.settings_were_chosen) return;
  std::set<std::string> sections;
  for (const Setting& setting : suite.settings) sections.insert(section_name(setting.name));
  for (auto& [name, lines] : golden.totals)
    std::erase_if(lines, [&](const auto& entry) { return !sections.contains(entry.first); });
  std::erase_if(golden.totals, [](const auto& entry) { return entry.second.empty(); });
}

void record_total(const Limits& limits, const Sample& first, const MeasuredCost& cost,
                  Golden& golden) {
  if (cost.metrics.empty()) return;
  Golden::TotalLine& total = golden.totals[cost.name][section_name(first.setting)];
  total.is_pinned = first.sampling == Sampling::pinned;
  Metrics& recorded = total.metrics;
  const Metrics earlier = std::exchange(recorded, {});
  for (const auto& [metric, value] : cost.metrics) {
    const Limit limit = value_or_empty(limits, metric);
    if (metric != instructions_metric && !limit.is_on()) continue;
    const uint64_t* old = find_value(earlier, metric);
    // Only the counter's estimate is recorded.
    if (metric == time_metric && first.engine != EngineName::counter) {
      if (old != nullptr) recorded[metric] = *old;
      continue;
    }
    const Range range = cost.range_of(metric);
    const bool is_noise = old != nullptr &&
                          (range.low != range.high || first.sampling == Sampling::unpinned) &&
                          limit.growth.value_or(usual_growth).allows({*old, value});
    recorded[metric] = is_noise ? *old : value;
  }
}

}  // namespace

const Golden* closest_totals(const std::vector<Golden>& goldens, const Toolchain& toolchain) {
  const auto closeness = [&](const Golden& golden) {
    const Toolchain& recorded = golden.toolchain;
    return std::tuple(is_same_system(recorded, toolchain),
                      recorded.architecture == toolchain.architecture,
                      compiler_versions(recorded) == compiler_versions(toolchain),
                      SIZE_MAX - contradictions(recorded, toolchain).size());
  };
  const Golden* closest = nullptr;
  for (const Golden& golden : goldens) {
    if (golden.level == GoldenLevel::total &&
        (closest == nullptr || closeness(golden) > closeness(*closest)))
      closest = &golden;
  }
  return closest;
}

const Golden* totals_to_replace(const std::vector<Golden>& goldens, const Toolchain& toolchain) {
  const Golden* closest = closest_totals(goldens, toolchain);
  if (closest != nullptr && is_same_system(closest->toolchain, toolchain)) return closest;
  return of_another_level(goldens, GoldenLevel::total);
}

Baseline baseline_in(const Golden& golden, const ExpandedSuite& suite, const Case& subject) {
  Baseline baseline{.name = golden.path, .has_old_counts = golden.has_old_counts()};
  Baseline::File& file = baseline.file.emplace(Baseline::File{golden.toolchain});
  const std::string& name = subject.id.name;
  if (!name.empty() && !golden.totals.contains(name)) return baseline;
  const auto first = name.empty() ? golden.totals.begin() : golden.totals.find(name);
  const auto end = name.empty() ? golden.totals.end() : std::next(first);
  std::map<std::string, CellTotals>& cells = baseline.cases[subject.key()].cells;
  for (const Setting& setting : suite.settings) {
    for (auto it = first; it != end; ++it) {
      const Golden::TotalLine* total = find_value(it->second, section_name(setting.name));
      if (total == nullptr) continue;
      CellTotals& cell = cells[setting.name];
      cell.costs.push_back({it->first, total->metrics});
      cell.sampling = total->is_pinned ? Sampling::pinned : Sampling::repeats;
      file.lines[{it->first, setting.name}] = total->line;
    }
  }
  return baseline;
}

Golden make_totals(const ExpandedSuite& suite, const Program& program, const Samples& runs,
                   const Toolchain& toolchain, const Golden* previous) {
  Golden golden{GoldenLevel::total, toolchain};
  if (previous != nullptr) golden.totals = previous->totals;
  drop_stale_totals(suite, program, runs, golden);
  std::map<std::string, Samples> by_case;
  for (const Sample* run : runs) by_case[run->case_id.name].push_back(run);
  for (const auto& [name, of_case] : by_case) {
    for (const Samples& repeats : by_setting(of_case)) {
      for (const MeasuredCost& cost : totals_of(repeats).costs)
        record_total(program.limits_of(cost.name, program.limits), *repeats[0], cost, golden);
    }
  }
  return golden;
}

}  // namespace samegrind
