#include "model/measurement.h"

#include <algorithm>
#include <array>
#include <iterator>

namespace samegrind {

OwnCode OwnCode::joined_with(const OwnCode& other) const {
  OwnCode both;
  std::set_union(objects.begin(), objects.end(), other.objects.begin(), other.objects.end(),
                 std::back_inserter(both.objects));
  return both;
}

Measurements usable_among(std::span<const Measurement> runs) {
  Measurements usable;
  for (const Measurement& run : runs) {
    if (run.usable) usable.push_back(&run);
  }
  return usable;
}

bool are_all_usable(std::span<const Measurement> runs) {
  return std::all_of(runs.begin(), runs.end(),
                     [](const Measurement& run) { return run.usable || run.left_out; });
}

bool any_threaded(const Measurements& runs) {
  return std::any_of(runs.begin(), runs.end(), std::mem_fn(&Measurement::threaded));
}

bool any_free_threads(const Measurements& runs) {
  return std::any_of(runs.begin(), runs.end(), std::mem_fn(&Measurement::has_free_threads));
}

OwnCode own_code_of(const Measurements& runs) {
  OwnCode own;
  for (const Measurement* run : runs) own = own.joined_with(run->own);
  return own;
}

std::vector<Measurements> by_setting(const Measurements& runs) {
  std::vector<Measurements> settings;
  for (const Measurement* run : runs) {
    if (settings.empty() || settings.back()[0]->setting != run->setting) settings.emplace_back();
    settings.back().push_back(run);
  }
  return settings;
}

const UnitCost* Measurement::cost_of(std::string_view name) const {
  const auto it = std::find_if(costs.begin(), costs.end(),
                               [&](const UnitCost& cost) { return cost.name == name; });
  return it != costs.end() ? &*it : nullptr;
}

uint64_t median_of(std::vector<uint64_t> values) {
  std::sort(values.begin(), values.end());
  return values.at((values.size() - 1) / 2);
}

std::string name_of(Sampling sampling) {
  return std::array{"none", "repeats", "pinned", "unpinned"}.at(static_cast<size_t>(sampling));
}

Range range_of(const Measurements& repeats, const std::string& unit, const std::string& metric) {
  std::optional<Range> all;
  for (const Measurement* run : repeats) {
    const UnitCost* cost = run->cost_of(unit);
    if (cost == nullptr || !cost->metrics.contains(metric)) continue;
    const Amount value = cost->metrics.at(metric);
    const Range own = cost->ranges.contains(metric) ? cost->ranges.at(metric) : Range{value, value};
    all = all ? Range{std::min(all->low, own.low), std::max(all->high, own.high)} : own;
  }
  return all.value_or(Range{});
}

Metrics median_metrics(const Measurements& repeats, const std::string& unit) {
  std::map<std::string, std::vector<uint64_t>> values;
  for (const Measurement* run : repeats) {
    const UnitCost* cost = run->cost_of(unit);
    for (const auto& [metric, value] : cost != nullptr ? cost->metrics : Metrics())
      values[metric].push_back(value);
  }
  Metrics medians;
  for (const auto& [metric, all] : values) {
    if (all.size() == repeats.size()) medians[metric] = median_of(all);
  }
  return medians;
}

}  // namespace samegrind
