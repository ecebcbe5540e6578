#include "runs/layouts.h"

#include <algorithm>
#include <array>

#include "base/keys.h"
#include "engine/valgrind/helpers.h"
#include "runs/results/breakdowns.h"

namespace samegrind {
namespace {

/// Its index among the repeats gives a run its folder, so these lie past all other further runs.
constexpr unsigned before_layouts = 100;

/// The part of a metric that no address can change.
std::optional<Amount> firm_part(const CellTotals& totals, const MeasuredCost& cost,
                                const std::string& metric) {
  const std::optional<Breakdown> breakdown = stored_breakdown(totals.root, cost.breakdown);
  if (!breakdown) return std::nullopt;
  const Amount own = breakdown->parties[static_cast<size_t>(Party::own)].at(0);
  if (metric != time_metric) return metric == instructions_metric || metric == "cycles" ? own : 0;
  // How often the allocator calls the kernel follows addresses too.
  return own * terms_of(time_metric, {}).at(0).weight / term_units +
         value_or_empty(breakdown->time_parts, {"sleeps"});
}

/// Those whose growth breaks the limit, but would not by its firm part alone.
Strings doubtful_metrics(const PlannedCase& planned, const CellTotals& before,
                         const CellTotals& after, const MeasuredCost& now) {
  Strings metrics;
  const MeasuredCost* then = before.cost_of(now.name);
  // One run in each layout would say nothing of counts that vary by themselves.
  if (then == nullptr || !then->ranges.empty() || !now.ranges.empty()) return metrics;
  for (const auto& [metric, limit] : planned.limits_of(now.name)) {
    if (!follows_addresses(metric) || !then->metrics.contains(metric) ||
        !now.metrics.contains(metric))
      continue;
    const Amount total = then->metrics.at(metric);
    if (!limit.grows_too_much({total, now.metrics.at(metric)})) continue;
    const std::optional<Amount> earlier = firm_part(before, *then, metric);
    const std::optional<Amount> present = firm_part(after, now, metric);
    if (earlier && present && !limit.grows_too_much({total, total + *present - *earlier}))
      metrics.push_back(metric);
  }
  return metrics;
}

const PlannedCase& case_of(const ComparedCell& cell) {
  return cell.head.measurer->plan().cases()[cell.head.first.subject];
}

/// The base's sample and the head's, in each layout.
using LayoutSamples = std::array<std::array<Sample, 2>, memory_layouts>;

void mark_moved(const ComparedCell& cell, const LayoutSamples& samples) {
  for (MeasuredCost& cost : cell.after->costs) {
    for (const std::string& metric :
         doubtful_metrics(case_of(cell), *cell.before, *cell.after, cost)) {
      const auto value_in = [&](const Sample& sample) {
        const auto found = std::ranges::find(sample.costs, cost.name, &MeasuredCost::name);
        return found != sample.costs.end() ? find_value(found->metrics, metric) : nullptr;
      };
      // A layout has costs of its own, which must not water a growth down.
      const Amount total = cell.before->cost_of(cost.name)->metrics.at(metric);
      const auto is_within_limit = [&](const std::array<Sample, 2>& sides) {
        const uint64_t* before = value_in(sides[0]);
        const uint64_t* after = value_in(sides[1]);
        return before != nullptr && after != nullptr &&
               !case_of(cell).limits_of(cost.name).at(metric).grows_too_much(
                   {total, total + *after - *before});
      };
      if (std::ranges::any_of(samples, is_within_limit)) cost.moved.push_back(metric);
    }
  }
}

}  // namespace

bool may_have_moved(const PlannedCase& planned, const CellTotals& before, const CellTotals& after) {
  return std::ranges::any_of(after.costs, [&](const MeasuredCost& cost) {
    return !doubtful_metrics(planned, before, after, cost).empty();
  });
}

bool try_other_layouts(std::vector<ComparedCell> cells) {
  std::erase_if(cells, [](const ComparedCell& cell) {
    return !may_have_moved(case_of(cell), *cell.before, *cell.after);
  });
  std::vector<LayoutSamples> samples(cells.size());
  struct Batch {
    Measurer* measurer;
    std::vector<PlannedRun> runs;
    std::vector<Sample*> places;
  };
  std::vector<Batch> batches;
  const auto plan_run = [&](const ComparedCell::Place& side, unsigned layout, Sampling sampling,
                            Sample& place) {
    auto [measurer, run] = side;
    auto batch = std::ranges::find(batches, measurer, &Batch::measurer);
    if (batch == batches.end()) batch = batches.insert(batch, {measurer});
    run.memory_layout = layout;
    run.repeat = measurer->plan().repeats() + before_layouts + layout;
    run.further = sampling == Sampling::pinned ? Sampling::pinned : Sampling::unpinned;
    batch->runs.push_back(run);
    batch->places.push_back(&place);
  };
  for (size_t i = 0; i < cells.size(); ++i) {
    const ComparedCell& cell = cells[i];
    for (unsigned layout = 1; layout <= memory_layouts; ++layout) {
      auto& [of_base, of_head] = samples[i][layout - 1];
      plan_run(cell.base, layout, cell.after->sampling, of_base);
      plan_run(cell.head, layout, cell.after->sampling, of_head);
    }
  }
  for (const Batch& batch : batches) {
    if (!batch.measurer->measure(
            batch.runs, [&](size_t i, Sample sample) { *batch.places[i] = std::move(sample); }))
      return false;
  }
  for (size_t i = 0; i < cells.size(); ++i) mark_moved(cells[i], samples[i]);
  return true;
}

}  // namespace samegrind
