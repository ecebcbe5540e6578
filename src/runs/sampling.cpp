#include "runs/sampling.h"

#include <algorithm>
#include <array>

#include "base/keys.h"

namespace samegrind {
namespace {

/// With so many samples, the true median lies between the `rank`th smallest and the `rank`th
/// largest in at least 96 of 100 cases, however the costs are distributed.
struct Stage {
  size_t samples;
  size_t rank;
};
constexpr std::array<Stage, 3> stages = {{{6, 1}, {12, 3}, {24, 7}}};

bool have_equal_totals(const Samples& runs) {
  const auto same = [](const MeasuredCost& a, const MeasuredCost& b) {
    return a.name == b.name && a.metrics == b.metrics;
  };
  return std::ranges::all_of(runs, [&](const Sample* run) {
    return std::equal(run->costs.begin(), run->costs.end(), runs[0]->costs.begin(),
                      runs[0]->costs.end(), same);
  });
}

/// Whether more runs would change no verdict. Without a baseline, a range must be small beside the
/// limit, since it may become one.
bool are_decisive(const SampledCell& cell, const PlannedCase& planned) {
  for (const MeasuredCost& cost : cell.totals.costs) {
    const Limits limits = planned.program->limits_of(cost.name, planned.usual_limits);
    const MeasuredCost* before = cell.baseline ? cell.baseline->cost_of(cost.name) : nullptr;
    for (const auto& [metric, range] : cost.ranges) {
      const Limit limit = value_or_empty(limits, metric);
      if (before != nullptr && before->metrics.contains(metric)
              ? limit.is_undecided(before->range_of(metric), range)
              : limit.grows_too_much({range.low, range.low + 4 * (range.high - range.low)}) ||
                    limit.is_over_cap(range.low) != limit.is_over_cap(range.high))
        return false;
    }
  }
  return true;
}

/// The further runs of one cell.
class FurtherRuns {
 public:
  FurtherRuns(SampledCell& cell, const Measurer& measurer) : cell_(cell), plan_(measurer.plan()) {
    const bool allows_pins =
        cell.other_side == Sampling::repeats || cell.other_side == Sampling::pinned;
    begin(measurer.has_tracer() && allows_pins ? Sampling::pinned : Sampling::unpinned);
  }

  /// Adds the runs of the next round, and the place for each one's sample.
  void plan_round(std::vector<PlannedRun>& runs, std::vector<Sample*>& places) {
    const size_t known = samples_.size();
    samples_.resize(wanted_);
    is_due_ = known < wanted_;
    for (size_t i = known; i < wanted_; ++i) {
      PlannedRun& run =
          runs.emplace_back(PlannedRun{cell_.first.subject, cell_.first.setting,
                                       plan_.repeats() + static_cast<unsigned>(i), sampling_});
      places.push_back(&samples_[i]);
      // A loop that doubles its work until that takes long enough never ends on the pinned clock.
      using namespace std::chrono;
      const auto usual = duration_cast<milliseconds>(cell_.repeats[0]->ending.duration);
      if (sampling_ == Sampling::pinned && usual.count() > 0)
        run.timeout = seconds(20) + 20 * usual;
    }
  }

  /// After each round.
  void decide() {
    const std::vector<MeasuredCost>& wanted = cell_.repeats[0]->costs;
    const auto does_the_job = [&](const Sample& sample) {
      return sample.is_usable() && std::ranges::all_of(wanted, [&](const MeasuredCost& cost) {
               return std::ranges::count(sample.costs, cost.name, &MeasuredCost::name) > 0;
             });
    };
    if (sampling_ == Sampling::pinned && !std::ranges::all_of(samples_, does_the_job))
      return begin(Sampling::unpinned);
    Samples usable = usable_among(samples_);
    if (!is_due_ || usable.empty()) return;
    // A few survivors that happen to agree show no exact total.
    if (usable.size() < samples_.size())
      usable.insert(usable.end(), cell_.repeats.begin(), cell_.repeats.end());
    size_t rank = 1;
    for (const Stage& stage : stages) rank = usable.size() >= stage.samples ? stage.rank : rank;
    cell_.totals = totals_of(usable, rank);
    const auto* next = std::ranges::find_if(
        stages, [&](const Stage& stage) { return stage.samples > samples_.size(); });
    const bool is_enough =
        have_equal_totals(usable) ||
        (next != stages.begin() && are_decisive(cell_, plan_.cases()[cell_.first.subject]));
    if (!is_enough && next != stages.end()) wanted_ = next->samples;
  }

 private:
  void begin(Sampling sampling) {
    sampling_ = sampling;
    samples_.clear();
    // Two that agree under the pins show that those hold.
    wanted_ =
        sampling == Sampling::pinned ? std::min<size_t>(plan_.repeats(), 2) : stages[0].samples;
  }

  SampledCell& cell_;
  const Plan& plan_;
  Sampling sampling_ = Sampling::pinned;
  std::vector<Sample> samples_;
  size_t wanted_ = 0;
  /// The last round had some of its runs.
  bool is_due_ = false;
};

}  // namespace

bool is_sampled(const Plan& plan, const PlannedCase& planned) {
  // A suite with nothing else to judge its costs is run to become a baseline.
  return !planned.limits.empty() || !planned.program->limits.empty() ||
         (!plan.suite().path.empty() && plan.suite().golden_dir.empty());
}

void SampledCell::hold_against(const CellTotals* other) {
  if (other == nullptr) return;
  baseline = *other;
  other_side = other->sampling;
}

bool SampledCell::needs_further_runs() const {
  return other_side == Sampling::pinned || !have_equal_totals(repeats) ||
         std::ranges::any_of(repeats, &Sample::needs_pins);
}

bool settle_totals(Measurer& measurer, const std::vector<SampledCell*>& cells) {
  std::vector<FurtherRuns> noisy;
  for (SampledCell* cell : cells) {
    cell->totals = totals_of(cell->repeats);
    if (cell->needs_further_runs()) {
      noisy.emplace_back(*cell, measurer);
    } else {
      cell->totals.sampling = Sampling::repeats;
    }
  }
  while (true) {
    std::vector<PlannedRun> runs;
    std::vector<Sample*> places;
    for (FurtherRuns& further : noisy) further.plan_round(runs, places);
    if (runs.empty()) return true;
    if (!measurer.measure(runs, [&](size_t i, Sample sample) { *places[i] = std::move(sample); }))
      return false;
    for (FurtherRuns& further : noisy) further.decide();
  }
}

}  // namespace samegrind
