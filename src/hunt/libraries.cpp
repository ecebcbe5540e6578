#include "hunt/libraries.h"

#include <algorithm>

namespace samegrind {
namespace {

void add_library_effect(Control& control, ProgramHunt& hunt, Source source, const Trial& run,
                        bool proved) {
  Cause effect = control.cause_of(source, *control.pinned(), run);
  effect.proved = proved;
  effect.level = Level::warning;
  hunt.library_effects.push_back(std::move(effect));
}

/// `run` holds whole processes against each other, so it fails where own code runs alike.
void explain_library_noise(TrialRunner& runner, Control& control, Sources open, ProgramHunt& hunt) {
  const auto same = [&](const Trial& run) {
    return !run.conditions.as_is ||
           run.measured.digests.content == control.plain().measured.digests.content;
  };
  if (!control.plain_runs_agree() || control.plain().measured.threaded ||
      std::all_of(runner.trials().begin(), runner.trials().end(), same))
    return;
  hunt.notices.emplace_back(
      "plain repeats differ inside libraries, which fails `determinism` in `run`; "
      "--whole-process judges that");
  std::vector<Conditions> trials;
  for (const Source source :
       (open & Sources{Source::getrandom, Source::at_random, Source::time, Source::pid}).list())
    trials.push_back({.varied = {source}, .variant = 1});
  trials.emplace_back();
  const Trials runs = runner.run(trials, "looking into the libraries");
  const uint64_t usual = control.pinned()->library_instructions;
  for (const Trial* run : runs) {
    if (run->conditions.varied.empty() || run->library_instructions == usual ||
        runs.back()->library_instructions != usual)
      continue;
    add_library_effect(control, hunt, run->conditions.varied.list()[0], *run, true);
  }
}

/// A cost that follows the CPU only inside libc is no flake, but it does move the total.
void explain_cpu_variants(TrialRunner& runner, Control& control, ProgramHunt& hunt) {
  const Trial& baseline = *control.pinned();
  const auto moved = [&](const Trial& run, uint64_t Trial::*count) {
    return std::max(run.*count, baseline.*count) - std::min(run.*count, baseline.*count);
  };
  const uint64_t notable =
      std::max<uint64_t>(10'000, (baseline.instructions + baseline.library_instructions) / 50);
  const Trial* most = &baseline;
  for (const Trial& run : runner.trials()) {
    if (run.measured.usable && !run.set_aside && run.conditions.varied.has(Source::cpu_features) &&
        !control.differs(run) &&
        moved(run, &Trial::variant_instructions) > moved(*most, &Trial::variant_instructions))
      most = &run;
  }
  if (moved(*most, &Trial::variant_instructions) < notable) return;
  const Trials runs =
      runner.run({most->conditions.with({Source::cpu_features}), {}}, "looking into the libraries");
  if (control.differs(*runs[0]) || moved(*runs[0], &Trial::library_instructions) < notable) return;
  add_library_effect(control, hunt, Source::cpu_features, *runs[0],
                     moved(*runs[1], &Trial::library_instructions) < notable);
}

}  // namespace

void find_library_effects(TrialRunner& runner, Control& control, Sources open, ProgramHunt& hunt) {
  explain_library_noise(runner, control, open, hunt);
  if (open.has(Source::cpu_features)) explain_cpu_variants(runner, control, hunt);
}

}  // namespace samegrind
