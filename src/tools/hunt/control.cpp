#include "tools/hunt/control.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/phrases.h"
#include "tools/hunt/culprit.h"

namespace samegrind {

constexpr unsigned schedule_trials = 6;

bool Control::ends_well(const Trial* run) const {
  return run->measured.is_usable() && run->measured.ending.exited_with(hunted_.program.exit_code);
}

bool Control::plain_runs_agree() const {
  return std::all_of(as_is_.begin() + 1, as_is_.end(),
                     [&](const Trial* run) { return differing(plain(), *run).empty(); });
}

bool Control::may_be_noisy() const {
  return noisy_pair_[0] != nullptr ||
         !(changing_sources - (hunted_.pinned & hunted_.traced)).empty() ||
         pinned()->measured.has_free_threads() || !pinned()->measured.notices.empty();
}

bool Control::calibrate() {
  baselines_ = {};
  Trials pinned = runner_.run({{}, {}}, "pinning every source");
  const auto well = [&](const Trial* run) { return ends_well(run); };
  if (std::all_of(as_is_.begin(), as_is_.end(), well) &&
      std::none_of(pinned.begin(), pinned.end(), well) && fails_with_other_values()) {
    // A made-up process id names nothing in /proc, for one.
    if (!drop_pin([&](const Trial& run) { return ends_well(&run); }, "fails")) return false;
    pinned = runner_.run({{}, {}}, "pinning every source");
  }
  baselines_[{}] = pinned[0];
  hunted_.instructions = pinned[0]->measured.instructions;
  note_noise(*pinned[0], *pinned[1]);
  if (pinned[0]->measured.has_free_threads()) {
    std::vector<Conditions> shaken;
    for (unsigned variant = 1; variant <= schedule_trials; ++variant)
      shaken.push_back({.varied = {Source::thread_schedule}, .variant = variant});
    for (const Trial* run : runner_.run(shaken, "shaking the threads"))
      note_noise(*pinned[0], *run);
  } else if (!noise_.empty()) {
    suspects_ = suspects_from_system_calls(runner_);
    if (suspects_->empty() && runner_.context.executor.jobs() > 1 && try_one_at_a_time())
      return true;
    for (const Trial* run : runner_.run(std::vector<Conditions>(4), "measuring the noise"))
      note_noise(*pinned[0], *run);
  }
  return true;
}

/// If it is only the pinned values that the program fails with, that is a flake like any other.
bool Control::fails_with_other_values() {
  const Sources varied =
      hunted_.variable | (hunted_.is_scheduled() ? Sources{Source::thread_schedule} : Sources{});
  const Trials others = runner_.run(
      {{.varied = varied, .variant = 1}, {.varied = varied, .variant = 2}}, "checking the pins");
  return !ends_well(others[0]) && !ends_well(others[1]);
}

bool Control::drop_pin(const std::function<bool(const Trial&)>& is_right,
                       const std::string& symptom) {
  const Sources pinned = hunted_.pinned;
  std::vector<Sources> choices;
  if (hunted_.is_scheduled()) choices.push_back({Source::thread_schedule});
  for (const Source source : {Source::pid, Source::time, Source::getrandom, Source::cpu_count,
                              Source::directory_order, Source::heap_contents})
    // The scheduler needs the made-up clock.
    choices.push_back(source == Source::time ? Sources{source} | (pinned & hunted_.traced &
                                                                  Sources{Source::thread_schedule})
                                             : Sources{source});
  choices.push_back(pinned - Sources{Source::environment, Source::cpu_features});
  for (const Sources choice : choices) {
    hunted_.pinned = pinned - choice;
    if (!is_right(runner_.run_one({}, "checking the pins"))) continue;
    runner_.set_pinned_aside();
    hunted_.unpin(choice);
    notices_.push_back(
        "the program " + symptom + " when " +
        list_of((choice.has(Source::time) ? choice - Sources{Source::thread_schedule} : choice)
                    .names()) +
        " is pinned, so that is neither pinned nor varied");
    return true;
  }
  hunted_.pinned = pinned;
  return false;
}

bool Control::try_one_at_a_time() {
  runner_.one_at_a_time = true;
  const Trials alone = runner_.run(std::vector<Conditions>(5), "running one at a time");
  runner_.one_at_a_time = std::all_of(alone.begin(), alone.end(), [&](const Trial* run) {
    return differing(*alone[0], *run).empty();
  });
  if (!runner_.one_at_a_time) return false;
  notices_.emplace_back(
      "runs that overlap seem to disturb each other, as through a shared file, so the rest ran "
      "one at a time");
  baselines_[{}] = alone[0];
  noise_.clear();
  noisy_pair_ = {};
  return true;
}

void Control::note_noise(const Trial& a, const Trial& b, const Aspects& except) {
  Aspects found = differing(a, b, except);
  if (found.empty()) return;
  if (noisy_pair_[0] == nullptr) noisy_pair_ = {&a, &b};
  noise_.merge(found);
}

const Trial& Control::baseline_of(const Conditions& conditions) {
  const Trial*& baseline = baselines_[{conditions.through_loader(), conditions.schedule}];
  if (baseline == nullptr) baseline = &runner_.run_one(conditions.with({}), "pinning every source");
  return *baseline;
}

bool Control::differs(const Trial& run) {
  // Most programs do not notice the loader, which saves its own baseline.
  return !differing(*pinned(), run, noise_).empty() &&
         !differing(baseline_of(run.conditions), run, noise_).empty();
}

Cause Control::cause_of(Source source, const Trial& baseline, const Trial& run) {
  Cause cause{.source = source,
              .culprit = find_culprit(runner_, baseline, run, source, noise_),
              .evidence = other_differences(baseline, run, noise_),
              .variation = fmt::format("{}={}", join(run.conditions.varied.names(), ","),
                                       run.conditions.variant)};
  cause.changes_result = differs_in_result(baseline, run, noise_);
  if (source == Source::cpu_features)
    cause.evidence.push_back("The setting is " + hunted_.setting_of(run.conditions.variant) + ".");
  if (run.conditions.through_loader())
    cause.evidence.emplace_back(
        "This only showed when the executable was loaded at another address. Expect it to be "
        "stable for one build, and to change with the next.");
  for (const Trial* each : {&baseline, &run}) {
    if (!each->measured.profiles.empty()) cause.profiles.push_back(each->measured.profiles[0]);
  }
  return cause;
}

std::optional<Cause> Control::cause_of_noise() {
  if (noisy_pair_[0] == nullptr) return std::nullopt;
  Cause cause = explain_noise(runner_, *noisy_pair_[0], *noisy_pair_[1], suspects_);
  if (plain_runs_agree() && cause.source == Source::unknown) {
    cause.evidence.emplace_back(
        "The plain repeats were equal. That fits a read of uninitialised stack, which Memcheck "
        "would show.");
  }
  return cause;
}

}  // namespace samegrind
