#include "tools/hunt/libraries.h"

#include <algorithm>

namespace samegrind {
void explain_cpu_variants(TrialRunner& runner, Control& control, ProgramHunt& hunt) {
  const Trial& baseline = *control.pinned();
  const auto moved = [&](const Trial& run, uint64_t Trial::*count) {
    return std::max(run.*count, baseline.*count) - std::min(run.*count, baseline.*count);
  };
  const uint64_t notable =
      std::max<uint64_t>(10'000, (baseline.instructions + baseline.library_instructions) / 50);
  const Trial* most = &baseline;
  for (const Trial& run : runner.trials()) {
    if (run.measured.is_usable() && !run.set_aside &&
        run.conditions.varied.has(Source::cpu_features) && !control.differs(run) &&
        moved(run, &Trial::variant_instructions) > moved(*most, &Trial::variant_instructions))
      most = &run;
  }
  if (moved(*most, &Trial::variant_instructions) < notable) return;
  const Trials runs =
      runner.run({most->conditions.with({Source::cpu_features}), {}}, "looking into the libraries");
  if (control.differs(*runs[0]) || moved(*runs[0], &Trial::library_instructions) < notable) return;
  Cause effect = control.cause_of(Source::cpu_features, baseline, *runs[0]);
  effect.proved = moved(*runs[1], &Trial::library_instructions) < notable;
  effect.level = Level::warning;
  hunt.library_effects.push_back(std::move(effect));
}

}  // namespace samegrind
