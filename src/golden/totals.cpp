#include "golden/totals.h"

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
         std::any_of(ours.begin(), ours.end(),
                     [&](const std::string& version) { return theirs.contains(version); });
}

/// Takes out the measurements and the settings that the suite no longer has.
void drop_stale_totals(const Suite& suite, const Program& program, const Measurements& runs,
                       Golden& golden) {
  std::set<std::string> names;
  for (const Program& other : suite.programs) {
    if (other.name == program.name && !other.unit.name.empty()) names.insert(other.unit.name);
  }
  for (const Measurement* run : runs) {
    for (const UnitCost& cost : run->costs) names.insert(cost.name);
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

void record_total(const Limits& limits, const Measurements& repeats, const std::string& name,
                  Golden& golden) {
  const Metrics medians = median_metrics(repeats, name);
  if (medians.empty()) return;
  Golden::TotalLine& total = golden.totals[name][section_name(repeats[0]->setting)];
  total.is_pinned = repeats[0]->sampling == Sampling::pinned;
  Metrics& recorded = total.metrics;
  const Metrics earlier = std::exchange(recorded, {});
  for (const auto& [metric, value] : medians) {
    const Limit limit = value_or_empty(limits, metric);
    if (metric != instructions_metric && !limit.is_on()) continue;
    const uint64_t* old = find_value(earlier, metric);
    const Range range = range_of(repeats, name, metric);
    const bool is_noise = old != nullptr &&
                          (range.low != range.high || repeats[0]->sampling == Sampling::unpinned) &&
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
  const auto outdated = std::find_if(goldens.begin(), goldens.end(), [](const Golden& golden) {
    return golden.level != GoldenLevel::total;
  });
  return outdated == goldens.end() ? nullptr : &*outdated;
}

Baseline baseline_in(const Golden& golden, const Suite& suite, const Program& program) {
  Baseline baseline{.kind = Baseline::Kind::golden,
                    .name = golden.path,
                    .has_old_counts = golden.version < counting_version,
                    .toolchain = golden.toolchain};
  const std::string& unit = program.unit.name;
  if (!unit.empty() && !golden.totals.contains(unit)) return baseline;
  const auto first = unit.empty() ? golden.totals.begin() : golden.totals.find(unit);
  const auto end = unit.empty() ? golden.totals.end() : std::next(first);
  std::vector<Measurement>& runs = baseline.programs[program.id()].runs;
  for (const Setting& setting : suite.settings) {
    Measurement run{.setting = setting.name, .usable = true, .sampling = Sampling::repeats};
    for (auto it = first; it != end; ++it) {
      const Golden::TotalLine* total = find_value(it->second, section_name(setting.name));
      if (total == nullptr) continue;
      run.costs.push_back({it->first, total->metrics});
      if (total->is_pinned) run.sampling = Sampling::pinned;
      baseline.lines[{it->first, setting.name}] = total->line;
    }
    if (!run.costs.empty()) runs.push_back(std::move(run));
  }
  return baseline;
}

Golden make_totals(const Suite& suite, const Program& program, const Measurements& runs,
                   const Toolchain& toolchain, const Golden* previous) {
  Golden golden{GoldenLevel::total, toolchain};
  if (previous != nullptr) golden.totals = previous->totals;
  drop_stale_totals(suite, program, runs, golden);
  std::map<std::string, Measurements> by_unit;
  for (const Measurement* run : runs) by_unit[run->unit.name].push_back(run);
  for (const auto& [unit, of_unit] : by_unit) {
    for (const Measurements& repeats : by_setting(of_unit)) {
      for (const UnitCost& cost : repeats[0]->costs)
        record_total(program.limits_of(cost.name, program.limits), repeats, cost.name, golden);
    }
  }
  return golden;
}

}  // namespace samegrind
