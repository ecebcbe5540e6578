#include "tools/hunt/proof.h"

#include "base/phrases.h"

namespace samegrind {
namespace {

constexpr double usual_odds = 5000;
/// Where some noise is known, more may lie in wait.
constexpr double more_for_noise = 100;
/// If the budget allows no more, and all runs so far have been steady.
constexpr double least_odds = 400;

double ways_to_choose(size_t some, size_t others) {
  double ways = 1;
  for (size_t i = 1; i <= some; ++i)
    ways = ways * static_cast<double>(others + i) / static_cast<double>(i);
  return ways;
}

struct Tallied {
  size_t changed = 0;
  size_t unchanged = 0;
};

/// Of the runs so far, those that speak for the source: it was varied in this way and they differ
/// as `run` does, or it was not and they do not.
Tallied evidence_for(const TrialRunner& runner, Control& control, const Trial& run) {
  const Trial& baseline = control.baseline_of(run.conditions);
  const Aspects changed = differing(baseline, run, control.noise());
  const auto agrees = [&](const Trial& a, const Trial& b) {
    if (changed == Aspects{libraries_aspect}) return a.libraries == b.libraries;
    const Aspects found = differing(a, b);
    return std::none_of(changed.begin(), changed.end(),
                        [&](Aspect aspect) { return found.contains(aspect); });
  };
  Tallied all;
  Tallied controls;
  bool is_alone = true;
  for (const Trial& other : runner.trials()) {
    const Conditions& conditions = other.conditions;
    if (other.set_aside || conditions.as_is || !conditions.profiler_args.empty()) continue;
    if ((conditions.varied & run.conditions.varied).empty()) {
      const bool is_same = agrees(baseline, other);
      all.unchanged += is_same ? 1U : 0U;
      controls.unchanged += is_same && conditions.varied.empty() ? 1U : 0U;
      is_alone = is_alone && is_same;
    } else if (conditions.variant == run.conditions.variant && agrees(run, other)) {
      ++all.changed;
      controls.changed += conditions.varied == run.conditions.varied ? 1U : 0U;
    }
  }
  // Where other runs differ in the same place, to count those that do not would be to pick and
  // choose.
  return is_alone ? all : controls;
}

}  // namespace

std::optional<Proof> prove_by_switching(TrialRunner& runner, Control& control, const Trial& run,
                                        size_t suspects) {
  const Trial& baseline = control.baseline_of(run.conditions);
  for (Proof proof{1};; ++proof.times) {
    if (!control.differs(run)) return std::nullopt;
    const Tallied tallied = evidence_for(runner, control, run);
    const double odds = ways_to_choose(tallied.changed, tallied.unchanged);
    const double needed =
        usual_odds * static_cast<double>(suspects) * (control.may_be_noisy() ? more_for_noise : 1);
    if (proof.times > 1 && odds >= needed) return proof;
    // Two more are for finding the culprit.
    if (proof.times > 1 && odds >= least_odds && !control.may_be_noisy() && !runner.can_afford(4))
      return proof;
    const Trials again =
        runner.run({run.conditions.with({}), run.conditions.with(run.conditions.varied)},
                   "proving " + list_of(run.conditions.varied.names()));
    control.note_noise(baseline, *again[0], control.noise());
    control.note_noise(run, *again[1], control.noise());
  }
}

}  // namespace samegrind
