#include "hunt/control.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/phrases.h"
#include "hunt/culprit.h"

namespace samegrind {

constexpr unsigned schedule_trials = 6;

bool Control::ends_well(const Outcome* run) const {
  return run->usable && run->ending.exited_with(subject_.program.exit_code);
}

bool Control::plain_runs_agree() const {
  return std::all_of(as_is_.begin(), as_is_.end(),
                     [&](const Outcome* run) { return run->aspects == as_is_[0]->aspects; });
}

bool Control::calibrate() {
  baselines_ = {};
  Outcomes pinned = lab_.run({{}, {}}, "pinning every source");
  const auto well = [&](const Outcome* run) { return ends_well(run); };
  if (std::all_of(as_is_.begin(), as_is_.end(), well) &&
      std::none_of(pinned.begin(), pinned.end(), well) && fails_with_other_values()) {
    // A made-up process id names nothing in /proc, for one.
    if (!drop_pin([&](const Outcome& run) { return ends_well(&run); }, "fails")) return false;
    pinned = lab_.run({{}, {}}, "pinning every source");
  }
  baselines_[0] = pinned[0];
  note_noise(*pinned[0], *pinned[1]);
  if (pinned[0]->threaded) {
    std::vector<Trial> shaken;
    for (unsigned variant = 1; variant <= schedule_trials; ++variant)
      shaken.push_back({.varied = {Factor::thread_schedule}, .variant = variant});
    for (const Outcome* run : lab_.run(shaken, "shaking the threads")) note_noise(*pinned[0], *run);
  } else if (!noise_.empty()) {
    suspects_ = suspects_from_system_calls(lab_);
    if (suspects_->empty() && lab_.equipment.jobs > 1 && try_one_at_a_time()) return true;
    for (const Outcome* run : lab_.run(std::vector<Trial>(4), "measuring the noise"))
      note_noise(*pinned[0], *run);
  }
  return true;
}

/// If it is only the pinned values that the program fails with, that is a flake like any other.
bool Control::fails_with_other_values() {
  const Outcomes others = lab_.run(
      {{.varied = subject_.variable, .variant = 1}, {.varied = subject_.variable, .variant = 2}},
      "checking the pins");
  return !ends_well(others[0]) && !ends_well(others[1]);
}

bool Control::drop_pin(const std::function<bool(const Outcome&)>& is_right,
                       const std::string& symptom) {
  const Factors pinned = subject_.pinned;
  std::vector<Factors> choices;
  for (const Factor factor : {Factor::pid, Factor::time, Factor::getrandom, Factor::cpu_count,
                              Factor::directory_order, Factor::heap_contents})
    choices.push_back({factor});
  choices.push_back(pinned - Factors{Factor::environment, Factor::cpu_features});
  for (const Factors choice : choices) {
    subject_.pinned = pinned - choice;
    if (!is_right(lab_.run_one({}, "checking the pins"))) continue;
    lab_.set_pinned_aside();
    subject_.unpin(choice);
    notices_.push_back("the program " + symptom + " when " + list_of(choice.names()) +
                       " is pinned, so that is neither pinned nor varied");
    return true;
  }
  subject_.pinned = pinned;
  return false;
}

bool Control::try_one_at_a_time() {
  lab_.one_at_a_time = true;
  const Outcomes alone = lab_.run(std::vector<Trial>(5), "running one at a time");
  lab_.one_at_a_time = std::all_of(alone.begin(), alone.end(), [&](const Outcome* run) {
    return run->aspects == alone[0]->aspects;
  });
  if (!lab_.one_at_a_time) return false;
  notices_.emplace_back(
      "runs that overlap seem to disturb each other, as through a shared file, so the rest ran "
      "one at a time");
  baselines_[0] = alone[0];
  noise_.clear();
  noisy_pair_ = {};
  return true;
}

void Control::note_noise(const Outcome& a, const Outcome& b, const Aspects& except) {
  Aspects found = differing(a, b, except);
  if (found.empty()) return;
  if (noisy_pair_[0] == nullptr) noisy_pair_ = {&a, &b};
  noise_.merge(found);
}

const Outcome& Control::baseline_of(const Trial& trial) {
  const Outcome*& baseline = baselines_.at(trial.through_loader() ? 1 : 0);
  if (baseline == nullptr) baseline = &lab_.run_one(trial.with({}), "pinning every source");
  return *baseline;
}

bool Control::differs(const Outcome& run) {
  // Most programs do not notice the loader, which saves its own baseline.
  return !differing(*baselines_[0], run, noise_).empty() &&
         !differing(baseline_of(run.trial), run, noise_).empty();
}

Cause Control::cause_of(Factor factor, const Outcome& baseline, const Outcome& run) {
  Cause cause{
      .factor = factor,
      .culprit = find_culprit(lab_, baseline, run, factor, noise_),
      .evidence = other_differences(lab_, baseline, run, noise_),
      .variation = fmt::format("{}={}", join(run.trial.varied.names(), ","), run.trial.variant)};
  if (factor == Factor::cpu_features)
    cause.evidence.push_back("The setting is " + subject_.setting_of(run.trial.variant) + ".");
  if (run.trial.through_loader())
    cause.evidence.emplace_back(
        "It took moving the executable itself, so expect this to be stable for one build and to "
        "change with the next.");
  for (const Outcome* each : {&baseline, &run}) {
    if (!each->profiles.empty()) cause.profiles.push_back(each->profiles[0]);
  }
  return cause;
}

std::optional<Cause> Control::cause_of_noise() {
  if (noisy_pair_[0] == nullptr) return std::nullopt;
  Cause cause = explain_noise(lab_, *noisy_pair_[0], *noisy_pair_[1], suspects_);
  if (plain_runs_agree() && cause.factor == Factor::unknown) {
    cause.evidence.emplace_back(
        "The plain repeats were equal. That fits a read of uninitialised stack, which Memcheck "
        "would show.");
  }
  return cause;
}

}  // namespace samegrind
