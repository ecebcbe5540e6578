#include "hunt/libraries.h"

#include <algorithm>

namespace samegrind {
namespace {

void add_library_effect(Control& control, ProgramHunt& hunt, Factor factor, const Outcome& run,
                        bool proved) {
  Cause effect = control.cause_of(factor, *control.pinned(), run);
  effect.proved = proved;
  effect.level = Level::warning;
  hunt.library_effects.push_back(std::move(effect));
}

/// `run` holds whole processes against each other, so it fails where own code runs alike.
void explain_library_noise(Laboratory& lab, Control& control, Factors open, ProgramHunt& hunt) {
  const auto same = [&](const Outcome& run) {
    return !run.trial.as_is || run.content == control.plain().content;
  };
  if (!control.plain_runs_agree() || control.plain().threaded ||
      std::all_of(lab.outcomes().begin(), lab.outcomes().end(), same))
    return;
  hunt.notices.emplace_back(
      "plain repeats differ inside libraries, which fails `determinism` in `run`; "
      "--whole-process judges that");
  std::vector<Trial> trials;
  for (const Factor factor :
       (open & Factors{Factor::getrandom, Factor::at_random, Factor::time, Factor::pid}).list())
    trials.push_back({.varied = {factor}, .variant = 1});
  trials.emplace_back();
  const Outcomes runs = lab.run(trials, "looking into the libraries");
  const uint64_t usual = control.pinned()->library_instructions;
  for (const Outcome* run : runs) {
    if (run->trial.varied.empty() || run->library_instructions == usual ||
        runs.back()->library_instructions != usual)
      continue;
    add_library_effect(control, hunt, run->trial.varied.list()[0], *run, true);
  }
}

/// A cost that follows the CPU only inside libc is no flake, but it does move the total.
void explain_cpu_variants(Laboratory& lab, Control& control, ProgramHunt& hunt) {
  const Outcome& baseline = *control.pinned();
  const auto moved = [&](const Outcome& run, uint64_t Outcome::*count) {
    return std::max(run.*count, baseline.*count) - std::min(run.*count, baseline.*count);
  };
  const uint64_t notable =
      std::max<uint64_t>(10'000, (baseline.instructions + baseline.library_instructions) / 50);
  const Outcome* most = &baseline;
  for (const Outcome& run : lab.outcomes()) {
    if (run.usable && !run.set_aside && run.trial.varied.has(Factor::cpu_features) &&
        !control.differs(run) &&
        moved(run, &Outcome::variant_instructions) > moved(*most, &Outcome::variant_instructions))
      most = &run;
  }
  if (moved(*most, &Outcome::variant_instructions) < notable) return;
  const Outcomes runs =
      lab.run({most->trial.with({Factor::cpu_features}), {}}, "looking into the libraries");
  if (control.differs(*runs[0]) || moved(*runs[0], &Outcome::library_instructions) < notable)
    return;
  add_library_effect(control, hunt, Factor::cpu_features, *runs[0],
                     moved(*runs[1], &Outcome::library_instructions) < notable);
}

}  // namespace

void find_library_effects(Laboratory& lab, Control& control, Factors open, ProgramHunt& hunt) {
  explain_library_noise(lab, control, open, hunt);
  if (open.has(Factor::cpu_features)) explain_cpu_variants(lab, control, hunt);
}

}  // namespace samegrind
