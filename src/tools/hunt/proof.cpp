// When a source counts as proved.
//
// Suppose that the program only differs by noise. Then it is a matter of chance which of the runs
// differ, whatever was varied for them. That it should be just the k runs in which the source was
// varied, and none of the m others, has a chance of one in C(k + m, k). A proof switches the source
// back and forth until that is out of the question.
#include <algorithm>

#include "base/phrases.h"
#include "tools/hunt/control.h"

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

struct Evidence {
  size_t changed = 0;
  size_t unchanged = 0;
};

/// Of the runs so far, those that speak for the source: it was varied in this way and they differ
/// as `run` does, or it was not and they do not.
Evidence evidence_for(const TrialRunner& runner, const Trial& baseline, const Trial& run,
                      const Aspects& noise) {
  const Aspects changed = differing(baseline, run, noise);
  const auto agrees = [&](const Trial& a, const Trial& b) {
    if (changed == Aspects{libraries_aspect}) return a.libraries == b.libraries;
    const Aspects found = differing(a, b);
    return std::ranges::none_of(changed, [&](Aspect aspect) { return found.contains(aspect); });
  };
  Evidence all;
  Evidence controls;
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

std::optional<size_t> Control::prove_by_switching(const Trial& run, size_t suspects) {
  const Trial& baseline = baseline_of(run.conditions);
  for (size_t times = 1; differs(run); ++times) {
    const Evidence evidence = evidence_for(runner_, baseline, run, noise_);
    const double odds = ways_to_choose(evidence.changed, evidence.unchanged);
    const double needed =
        usual_odds * static_cast<double>(suspects) * (may_be_noisy() ? more_for_noise : 1);
    // Two more are for finding the culprit.
    const bool must_do = odds >= least_odds && !may_be_noisy() && !runner_.can_afford(4);
    if (times > 1 && (odds >= needed || must_do)) return times;
    const Trials again =
        runner_.run({run.conditions.with({}), run.conditions.with(run.conditions.varied)},
                    "proving " + list_of(run.conditions.varied.names()));
    note_noise(baseline, *again[0], noise_);
    note_noise(run, *again[1], noise_);
  }
  return std::nullopt;
}

}  // namespace samegrind
