#include "matrix/sampling.h"

#include <algorithm>
#include <array>

#include "base/keys.h"
#include "process/interrupt.h"

namespace samegrind {
namespace {

/// With so many samples, the true median lies between the `rank`th smallest and the `rank`th
/// largest in at least 96 of 100 cases, however the costs are distributed.
struct Stage {
  size_t samples;
  size_t rank;
};
constexpr std::array<Stage, 3> stages = {{{6, 1}, {12, 3}, {24, 7}}};

bool have_equal_totals(const Measurements& runs) {
  const auto same = [](const UnitCost& a, const UnitCost& b) {
    return a.name == b.name && a.metrics == b.metrics;
  };
  return std::all_of(runs.begin(), runs.end(), [&](const Measurement* run) {
    return std::equal(run->costs.begin(), run->costs.end(), runs[0]->costs.begin(),
                      runs[0]->costs.end(), same);
  });
}

/// The medians, with the costs by line of the sample whose instructions are the median.
UnitCost summary_of(const Measurements& samples, const std::string& name) {
  UnitCost summary{name, median_metrics(samples, name)};
  size_t rank = 1;
  for (const Stage& stage : stages) rank = samples.size() >= stage.samples ? stage.rank : rank;
  for (const auto& [metric, median] : summary.metrics) {
    std::vector<uint64_t> values;
    for (const Measurement* sample : samples) {
      const UnitCost& cost = *sample->cost_of(name);
      values.push_back(cost.metrics.at(metric));
      if (metric == instructions_metric && values.back() == median)
        summary.breakdown = cost.breakdown;
    }
    std::sort(values.begin(), values.end());
    if (values.front() != values.back())
      summary.ranges[metric] = {values[rank - 1], values[values.size() - rank]};
  }
  return summary;
}

/// Whether more runs would change no verdict. Without a baseline, a range must be small beside the
/// limit, since it may become one.
bool are_decisive(const std::vector<UnitCost>& costs, const SampledCell& cell) {
  for (const UnitCost& cost : costs) {
    const Limits limits = cell.planned->program->limits_of(cost.name, cell.planned->usual_limits);
    for (const auto& [metric, range] : cost.ranges) {
      const Limit limit = value_or_empty(limits, metric);
      const Range before = range_of(usable_among(cell.baseline), cost.name, metric);
      if (before.high != 0
              ? limit.is_undecided(before, range)
              : limit.grows_too_much({range.low, range.low + 4 * (range.high - range.low)}) ||
                    limit.is_over_cap(range.low) != limit.is_over_cap(range.high))
        return false;
    }
  }
  return true;
}

bool allows_pins(const SampledCell& cell) {
  return cell.other_side == Sampling::repeats || cell.other_side == Sampling::pinned;
}

void pin(RunDescription& run, const SampledCell& cell) {
  run.traced_pins = run.traced_pins | pins_for_totals;
  // A loop that doubles its work until that takes long enough never ends on the pinned clock.
  using namespace std::chrono;
  const auto usual = duration_cast<milliseconds>(usable_among(cell.repeats).at(0)->ending.duration);
  if (usual.count() > 0) run.timeout = std::min(run.timeout, seconds(20) + 20 * usual);
}

/// The further runs of one cell.
class CellSamples {
 public:
  CellSamples(SampledCell& cell, bool has_tracer) : cell_(cell) {
    begin(has_tracer && allows_pins(cell) ? Sampling::pinned : Sampling::unpinned);
  }

  [[nodiscard]] bool is_pinned() const { return sampling_ == Sampling::pinned; }
  [[nodiscard]] const SampledCell& cell() const { return cell_; }
  /// Makes room for the runs of the next round, and returns it.
  std::span<Measurement> next_round() {
    const size_t known = samples_.size();
    samples_.resize(wanted_);
    return std::span(samples_).subspan(known);
  }
  /// Of the run at this place in that room.
  [[nodiscard]] unsigned repeat_of(const Measurement& sample) const {
    return static_cast<unsigned>(cell_.repeats.size()) +
           static_cast<unsigned>(&sample - samples_.data());
  }

  /// After each round.
  void decide() {
    const Measurements usable = usable_among(samples_);
    const Measurement& repeat = *usable_among(cell_.repeats).at(0);
    const auto does_the_job = [&](const Measurement& sample) {
      return sample.usable &&
             std::all_of(repeat.costs.begin(), repeat.costs.end(), [&](const UnitCost& cost) {
               return sample.cost_of(cost.name) != nullptr;
             });
    };
    if (is_pinned() && !std::all_of(samples_.begin(), samples_.end(), does_the_job))
      return begin(Sampling::unpinned);
    if (usable.empty()) return;
    std::vector<UnitCost> costs;
    for (const UnitCost& cost : repeat.costs) costs.push_back(summary_of(usable, cost.name));
    const auto* next = std::find_if(stages.begin(), stages.end(), [&](const Stage& stage) {
      return stage.samples > samples_.size();
    });
    const bool is_enough =
        have_equal_totals(usable) || (next != stages.begin() && are_decisive(costs, cell_));
    if (!is_enough && next != stages.end()) return void(wanted_ = next->samples);
    hand_over(costs, usable);
  }

 private:
  void begin(Sampling sampling) {
    sampling_ = sampling;
    samples_.clear();
    // Two that agree under the pins show that those hold.
    wanted_ = is_pinned() ? std::min<size_t>(cell_.repeats.size(), 2) : stages[0].samples;
  }

  void hand_over(const std::vector<UnitCost>& costs, const Measurements& samples) {
    for (Measurement& run : cell_.repeats) {
      if (!run.usable) continue;
      run.costs = costs;
      run.sampling = sampling_;
      RunInputs inputs = *run.inputs;
      for (const Measurement* sample : samples) {
        inputs.objects.insert(sample->inputs->objects.begin(), sample->inputs->objects.end());
        inputs.opened.insert(sample->inputs->opened.begin(), sample->inputs->opened.end());
      }
      run.inputs = std::make_shared<const RunInputs>(std::move(inputs));
    }
  }

  SampledCell& cell_;
  Sampling sampling_ = Sampling::pinned;
  std::vector<Measurement> samples_;
  size_t wanted_ = 0;
};

}  // namespace

bool is_sampled(const Plan& plan, const PlannedProgram& planned) {
  // A suite with nothing else to judge its costs is run to become a baseline.
  return !planned.limits.empty() || !planned.program->limits.empty() ||
         (!plan.suite().path.empty() && plan.suite().golden_dir.empty());
}

bool has_settled_totals(const Measurement& run) {
  const auto is_exact = [](const UnitCost& cost) { return cost.ranges.empty(); };
  return run.sampling == Sampling::repeats
             ? !run.needs_pins
             : run.sampling == Sampling::pinned && run.needs_pins &&
                   std::all_of(run.costs.begin(), run.costs.end(), is_exact);
}

bool needs_samples(SampledCell& cell) {
  const Measurements usable = usable_among(cell.repeats);
  const bool are_equal = have_equal_totals(usable);
  const bool is_noisy = !are_equal || std::any_of(usable.begin(), usable.end(),
                                                  std::mem_fn(&Measurement::needs_pins));
  for (Measurement& run : cell.repeats) run.needs_pins = run.usable && is_noisy;
  if (usable.empty()) return false;
  if (!is_noisy && cell.other_side != Sampling::pinned) {
    for (Measurement& run : cell.repeats) run.sampling = Sampling::repeats;
    return false;
  }
  // `--resume` may have kept what an earlier command's further runs came to.
  const auto is_sampled_so = [&](const Measurement* run) {
    return run->sampling == (allows_pins(cell) ? Sampling::pinned : Sampling::unpinned);
  };
  return !are_equal || !std::all_of(usable.begin(), usable.end(), is_sampled_so) ||
         !are_decisive(usable[0]->costs, cell);
}

bool take_samples(const Sampler& sampler, const std::vector<SampledCell*>& cells) {
  std::vector<CellSamples> all;
  all.reserve(cells.size());
  for (SampledCell* cell : cells) all.emplace_back(*cell, sampler.has_tracer);
  while (true) {
    std::vector<std::pair<CellSamples*, Measurement*>> round;
    for (CellSamples& samples : all) {
      for (Measurement& place : samples.next_round()) round.emplace_back(&samples, &place);
    }
    if (round.empty()) return true;
    const auto planned = [&](size_t i) {
      PlannedRun run = round[i].first->cell().first;
      run.repeat = round[i].first->repeat_of(*round[i].second);
      return run;
    };
    const auto describe = [&](size_t i) {
      RunDescription run = sampler.describe(planned(i));
      if (round[i].first->is_pinned()) pin(run, round[i].first->cell());
      return run;
    };
    const auto use = [&](size_t i, Measurement run, const RunFiles& files) {
      sampler.measure(planned(i), run, files);
      *round[i].second = std::move(run);
    };
    if (!sampler.executor.measure({round.size(), describe, use}) || interrupt_signal() != 0)
      return false;
    for (size_t i = 0; i < round.size(); ++i) {
      if (i == 0 || round[i].first != round[i - 1].first) round[i].first->decide();
    }
  }
}

}  // namespace samegrind
