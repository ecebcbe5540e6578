#include "model/sample.h"

#include <algorithm>
#include <array>
#include <iterator>

#include "model/function_names.h"

namespace samegrind {

OwnCode OwnCode::joined_with(const OwnCode& other) const {
  OwnCode both;
  std::set_union(objects.begin(), objects.end(), other.objects.begin(), other.objects.end(),
                 std::back_inserter(both.objects));
  return both;
}

bool Sample::has_free_shell() const {
  return has_children && !is_scheduled && inputs &&
         std::ranges::any_of(inputs->objects,
                             [](const auto& entry) { return is_shell(entry.first); });
}

Samples usable_among(std::span<const Sample> runs) {
  Samples usable;
  for (const Sample& run : runs) {
    if (run.is_usable()) usable.push_back(&run);
  }
  return usable;
}

bool are_all_usable(std::span<const Sample> runs) {
  return std::ranges::all_of(
      runs, [](const Sample& run) { return run.is_usable() || run.is_left_out(); });
}

bool any_threaded(const Samples& runs) { return std::ranges::any_of(runs, &Sample::threaded); }

bool any_free_threads(const Samples& runs) {
  return std::ranges::any_of(runs, &Sample::has_free_threads);
}

OwnCode own_code_of(const Samples& runs) {
  OwnCode own;
  for (const Sample* run : runs) own = own.joined_with(run->own);
  return own;
}

std::vector<Samples> by_setting(const Samples& runs) {
  std::vector<Samples> settings;
  for (const Sample* run : runs) {
    if (settings.empty() || settings.back()[0]->setting != run->setting) settings.emplace_back();
    settings.back().push_back(run);
  }
  return settings;
}

const MeasuredCost* CellTotals::cost_of(std::string_view name) const {
  const auto it =
      std::ranges::find_if(costs, [&](const MeasuredCost& cost) { return cost.name == name; });
  return it != costs.end() ? &*it : nullptr;
}

Range MeasuredCost::range_of(const std::string& metric) const {
  return ranges.contains(metric) ? ranges.at(metric)
                                 : Range{metrics.at(metric), metrics.at(metric)};
}

uint64_t median_of(std::vector<uint64_t> values) {
  std::ranges::sort(values);
  return values.at((values.size() - 1) / 2);
}

std::string name_of(Sampling sampling) {
  return std::array{"none", "repeats", "pinned", "unpinned"}.at(static_cast<size_t>(sampling));
}

CellTotals totals_of(const Samples& runs, size_t rank) {
  CellTotals totals{runs.at(0)->sampling, runs[0]->costs, runs[0]->root};
  totals.engine = runs[0]->engine;
  std::map<std::pair<std::string, std::string>, std::vector<std::pair<uint64_t, std::string>>> all;
  for (const Sample* run : runs) {
    totals.repeats_parent = totals.repeats_parent || run->repeats_parent;
    for (const MeasuredCost& cost : run->costs) {
      for (const auto& [metric, value] : cost.metrics)
        all[{cost.name, metric}].emplace_back(value, cost.breakdown);
    }
  }
  for (MeasuredCost& cost : totals.costs) {
    for (const auto& [metric, first] : std::exchange(cost.metrics, {})) {
      auto& values = all[{cost.name, metric}];
      if (values.size() < runs.size()) continue;
      std::ranges::sort(values);
      const auto& [median, breakdown] = values[(values.size() - 1) / 2];
      cost.metrics[metric] = median;
      if (metric == instructions_metric) cost.breakdown = breakdown;
      if (values.front().first != values.back().first)
        cost.ranges[metric] = {values[rank - 1].first, values[values.size() - rank].first};
    }
  }
  return totals;
}

void adopt_totals(const CellTotals& totals, std::span<Sample> repeats) {
  for (Sample& run : repeats) {
    if (!run.is_usable()) continue;
    run.sampling = totals.sampling;
    if (totals.sampling != Sampling::none) run.costs = totals.costs;
  }
}

}  // namespace samegrind
