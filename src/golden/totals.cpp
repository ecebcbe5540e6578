#include "golden/totals.h"

#include <algorithm>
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

bool repeats_vary(const Measurements& repeats, const std::string& metric) {
  const auto value = [&](const Measurement* run) {
    return value_or_empty(run->units.at(0).metrics, metric);
  };
  return std::any_of(repeats.begin(), repeats.end(), [&](const Measurement* run) {
    return run->threaded || value(run) != value(repeats[0]);
  });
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
  Baseline baseline{
      .kind = Baseline::Kind::golden, .name = golden.path, .toolchain = golden.toolchain};
  std::vector<Measurement>& runs = baseline.programs[program.name].runs;
  for (const Setting& setting : suite.settings) {
    const std::string section = section_name(setting.name);
    if (!golden.totals.contains(section)) continue;
    runs.push_back({.setting = setting.name,
                    .usable = true,
                    .units = {{.metrics = golden.totals.at(section)}}});
    baseline.lines[setting.name] = value_or_empty(golden.lines, section);
  }
  return baseline;
}

Golden make_totals(const Suite& suite, const Program& program, const Measurements& runs,
                   const Toolchain& toolchain, const Golden* previous) {
  Golden golden{GoldenLevel::total, toolchain};
  if (previous != nullptr) golden.totals = previous->totals;
  // `auto` picks other settings on another machine.
  std::erase_if(golden.totals, [&](const auto& entry) {
    const auto is_it = [&](const Setting& setting) {
      return section_name(setting.name) == entry.first;
    };
    return !suite.settings_were_chosen &&
           std::none_of(suite.settings.begin(), suite.settings.end(), is_it);
  });
  for (const Measurements& repeats : by_setting(runs)) {
    Metrics& recorded = golden.totals[section_name(repeats[0]->setting)];
    const Metrics earlier = std::exchange(recorded, {});
    for (const auto& [metric, value] : median_metrics(repeats, "")) {
      const Limit limit = value_or_empty(program.limits, metric);
      if (metric != instructions_metric && !limit.is_on()) continue;
      const uint64_t* old = find_value(earlier, metric);
      const bool is_noise = old != nullptr && repeats_vary(repeats, metric) &&
                            limit.growth.value_or(usual_growth).allows({*old, value});
      recorded[metric] = is_noise ? *old : value;
    }
  }
  return golden;
}

}  // namespace samegrind
