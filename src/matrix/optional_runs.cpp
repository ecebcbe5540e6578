#include "matrix/optional_runs.h"

namespace samegrind {

OptionalRuns::OptionalRuns(const Plan& plan, const Selection& selection) : plan_(plan) {
  for (size_t position = 0; position < plan.runs_of_shard(); ++position) {
    const Setting& setting = plan.settings()[plan.run(plan.first_run() + position).setting];
    // They come last, so with one in the first place there is no run to decide by.
    if (!setting.is_optional) {
      ++others_;
    } else if (is_among(setting.name, selection.settings) || plan.settings()[0].is_optional) {
      wanted_.insert(position);
    }
  }
}

bool OptionalRuns::has(size_t position) const {
  return plan_.settings()[plan_.run(plan_.first_run() + position).setting].is_optional;
}

std::vector<size_t> OptionalRuns::decide_by(size_t position, const Measurement& run) {
  const PlannedRun planned = plan_.run(plan_.first_run() + position);
  if (planned.setting != 0 || planned.repeat != 0) return {};
  const std::lock_guard lock(mutex_);
  std::vector<size_t> needless;
  for (size_t other = position; other < position + plan_.runs_of(planned.program); ++other) {
    if (!has(other) || wanted_.contains(other)) continue;
    if (run.usable && run.asks_cpu) {
      wanted_.insert(other);
    } else {
      needless.push_back(other);
    }
  }
  return needless;
}

std::vector<size_t> OptionalRuns::wanted() const {
  const std::lock_guard lock(mutex_);
  return {wanted_.begin(), wanted_.end()};
}

size_t OptionalRuns::runs_to_make() const {
  const std::lock_guard lock(mutex_);
  return others_ + wanted_.size();
}

}  // namespace samegrind
