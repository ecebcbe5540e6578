// Pin everything and see that runs are equal. Then vary everything at once, trial after trial: one
// run tests all factors. When a trial differs, repeat it by groups and then singly, prove what is
// left, pin that factor for good and go on, since one cause can hide another.
#include "hunt/search.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/phrases.h"
#include "hunt/control.h"
#include "hunt/libraries.h"
#include "process/interrupt.h"

namespace samegrind {
namespace {

/// Without a budget. It meets every CPU setting and count, and rules out a rate of 14%.
constexpr unsigned usual_trials = 20;
constexpr unsigned loader_trials = 4;

constexpr std::array factor_groups = {
    Factors{Factor::getrandom, Factor::at_random, Factor::directory_order},
    Factors{Factor::time, Factor::pid},
    Factors{Factor::heap_layout, Factor::heap_contents, Factor::stack_alignment},
    Factors{Factor::environment, Factor::cpu_count, Factor::cpu_features}};

class Search {
 public:
  Search(Laboratory& lab, const Outcomes& as_is, const Focus& focus, ProgramHunt& hunt)
      : lab_(lab),
        subject_(lab.subject),
        control_(lab, as_is, hunt.notices),
        focus_(focus),
        hunt_(hunt) {}

  void run() {
    try {
      search();
      // The pins themselves send the program another way, so it was not the user's that came out
      // clean.
      if (is_misled() && control_.drop_pin(
                             [&](const Outcome& run) {
                               return differing(control_.plain(), run, control_.noise()).empty();
                             },
                             "runs otherwise"))
        search();
    } catch (const BudgetSpent&) {
      spent_ = true;
      if (lead_ != nullptr) report_lead();
      hunt_.complete = interrupt_signal() == 0 && hunt_.clean_trials > 0;
    }
    hunt_.cleared = open_;
    if (is_misled())
      hunt_.notices.emplace_back(
          "pinned runs all differ from the plain ones, so the trials may have tested another path");
    if (std::optional<Cause> noisy = control_.cause_of_noise()) {
      hunt_.causes.push_back(std::move(*noisy));
    } else if (hunt_.causes.empty() && is_whole_hunt()) {
      report_unexplained();
    }
  }

 private:
  [[nodiscard]] bool is_whole_hunt() const {
    return !focus_.variant && focus_.factors == Focus{}.factors;
  }

  [[nodiscard]] bool is_misled() const {
    return is_whole_hunt() && !lab_.equipment.whole_process && hunt_.causes.empty() &&
           control_.noise().empty() && control_.pinned() != nullptr &&
           control_.plain_runs_agree() && control_.plain().aspects != control_.pinned()->aspects;
  }

  void search() {
    hunt_.clean_trials = 0;
    hunt_.library_effects.clear();
    if (!control_.calibrate()) {
      open_ = {};
      hunt_.complete = false;
      hunt_.notices.emplace_back(
          "the program fails whenever samegrind's library of pins is preloaded, so nothing was "
          "varied");
      return;
    }
    open_ = subject_.variable & focus_.factors;
    const bool shaken = control_.pinned()->threaded && focus_.factors.has(Factor::thread_schedule);
    if (open_.empty() && !shaken && !focus_.factors.has(Factor::profiler_layout)) {
      hunt_.complete = false;
      hunt_.notices.push_back("nothing was varied: " + list_of(focus_.factors.names()) +
                              " does not apply here");
    } else if (focus_.variant) {
      try_variants(*focus_.variant, 1);
    } else {
      explore();
    }
  }

  void explore() {
    try_variants(1, usual_trials);
    if (!subject_.loader.empty()) try_variants(first_loader_variant, loader_trials);
    if (!lab_.equipment.whole_process) find_library_effects(lab_, control_, open_, hunt_);
    if (lab_.budget.is_set())
      try_variants(usual_trials + 1, first_loader_variant - usual_trials - 1);
  }

  void try_variants(unsigned first, unsigned count) {
    if (first >= first_loader_variant && subject_.loader.empty()) return;
    for (unsigned next = 0; next < count;) {
      // The loader is for the executable's address alone, and even variants only shift the heap.
      const bool loader = first >= first_loader_variant;
      const Factors varied = loader ? open_ & Factors{Factor::heap_layout} : open_;
      if (varied.empty()) return;
      std::vector<Trial> trials;
      for (size_t i = 0; i < lab_.batch_size() && next + i < count; ++i) {
        trials.push_back({.varied = varied,
                          .variant = first + (next + static_cast<unsigned>(i)) * (loader ? 2 : 1)});
      }
      const Factors open = open_;
      for (const Outcome* run : lab_.run(trials, "varying every source")) {
        // What differs by a cause that is known by now must be tried again without it.
        if (control_.differs(*run) && open_ != open) break;
        ++next;
        if (control_.differs(*run)) {
          isolate(*run);
        } else {
          lab_.equipment.results.remove_run(run->folder);
        }
        if (!loader) ++hunt_.clean_trials;
      }
    }
  }

  /// Of the runs with each of these sets varied, those that differ.
  Outcomes differing_among(const Outcome& run, const std::vector<Factors>& sets) {
    if (sets.size() == 1) return {&run};
    std::vector<Trial> trials;
    trials.reserve(sets.size());
    for (const Factors set : sets) trials.push_back(run.trial.with(set));
    Outcomes found = lab_.run(trials, "narrowing down " + list_of(run.trial.varied.names(), 3));
    std::erase_if(found, [&](const Outcome* other) { return !control_.differs(*other); });
    return found;
  }

  void isolate(const Outcome& run) {
    lead_ = &run;
    std::vector<Factors> groups;
    for (const Factors group : factor_groups) {
      if (!(group & run.trial.varied).empty()) groups.push_back(group & run.trial.varied);
    }
    const Outcomes by_group = differing_among(run, groups);
    if (by_group.empty()) prove(minimal(run));
    for (const Outcome* group : by_group) {
      lead_ = group;
      std::vector<Factors> singles;
      for (const Factor factor : group->trial.varied.list()) singles.push_back({factor});
      const Outcomes by_factor = differing_among(*group, singles);
      if (by_factor.empty()) prove(minimal(*group));
      for (const Outcome* single : by_factor) prove(*single);
    }
    lead_ = nullptr;
  }

  /// No part of the trial differs by itself: several factors act together, or it was noise.
  const Outcome& minimal(const Outcome& run) {
    const Outcome* smallest = &run;
    if (!control_.differs(lab_.run_one(run.trial.with(run.trial.varied), "trying again")))
      return run;
    for (const Factor factor : run.trial.varied.list()) {
      const Outcome& without =
          lab_.run_one(run.trial.with(smallest->trial.varied - Factors{factor}), "narrowing down");
      if (control_.differs(without) && !without.trial.varied.empty()) smallest = &without;
    }
    return *smallest;
  }

  /// Switches the factors off and on again. Some aspect must follow the switch every time.
  void prove(const Outcome& run) {
    if (!control_.differs(run)) return;
    lead_ = &run;
    const Outcome& baseline = control_.baseline_of(run.trial);
    const size_t rounds = control_.noise().empty() && !run.threaded && !subject_.is_static ? 1 : 3;
    std::vector<Trial> trials;
    for (size_t i = 0; i < rounds; ++i)
      trials.insert(trials.end(), {run.trial.with({}), run.trial.with(run.trial.varied)});
    const Outcomes again = lab_.run(trials, "proving " + list_of(run.trial.varied.names()));
    for (const Outcome* other : again)
      control_.note_noise(other->trial.varied.empty() ? baseline : run, *other, control_.noise());
    if (!control_.differs(run)) return;

    Factors blamed = run.trial.varied;
    if (blamed == Factors{Factor::cpu_features} && reads_the_setting_as_text(run))
      blamed = {Factor::environment};
    open_ = open_ - run.trial.varied - blamed;
    lead_ = nullptr;
    for (const Factor factor : blamed.list()) {
      const auto known = [&](const Cause& cause) { return cause.factor == factor; };
      if (std::any_of(hunt_.causes.begin(), hunt_.causes.end(), known)) continue;
      Cause cause = control_.cause_of(factor, baseline, run);
      cause.proved = true;
      const Factors partners = blamed - Factors{factor};
      cause.evidence.insert(
          cause.evidence.begin(),
          fmt::format(
              "Changing it {} changed the result {} times of {}, and changing it back restored it.",
              partners.empty() ? "alone" : "while " + list_of(partners.names()) + " is varied",
              rounds + 1, rounds + 1));
      hunt_.causes.push_back(std::move(cause));
    }
  }

  /// A CPU setting comes in a variable, which a program that reads them all notices too.
  bool reads_the_setting_as_text(const Outcome& run) {
    Trial placebo = run.trial.with(run.trial.varied);
    placebo.placebo = true;
    // The loader reads it in any case, and a setting with `env` has no placebo.
    if (lab_.equipment.whole_process || !subject_.has_placebo(run.trial.variant)) return false;
    return control_.differs(lab_.run_one(placebo, "proving cpu-features"));
  }

  void report_lead() {
    const std::vector<Factor> left = lead_->trial.varied.list();
    Cause cause = control_.cause_of(left.size() == 1 ? left[0] : Factor::unknown,
                                    control_.baseline_of(lead_->trial), *lead_);
    cause.evidence.insert(cause.evidence.begin(),
                          "The hunt ended before the proof. The result changed when it varied " +
                              list_of(lead_->trial.varied.names()) + ".");
    open_ = open_ - lead_->trial.varied;
    cause.out_of_budget = true;
    hunt_.causes.push_back(std::move(cause));
  }

  /// Plain repeats differ, and yet no variation of ours showed it.
  void report_unexplained() {
    for (const Outcome& run : lab_.outcomes()) {
      if (!run.trial.as_is || run.aspects == control_.plain().aspects) continue;
      Cause cause = control_.cause_of(Factor::unknown, control_.plain(), run);
      cause.variation.clear();
      cause.out_of_budget = spent_;
      cause.evidence.insert(
          cause.evidence.begin(),
          spent_ ? "Plain repeats differ, and the hunt ended before it found out why."
                 : "Plain repeats differ, but pinned runs did not, and no variation that "
                   "was tried changed them.");
      hunt_.causes.push_back(std::move(cause));
      return;
    }
  }

  Laboratory& lab_;
  Subject& subject_;
  Control control_;
  const Focus& focus_;
  ProgramHunt& hunt_;

  /// The factors that are not known to be causes.
  Factors open_;
  /// The narrowest trial that differs and is not explained yet.
  const Outcome* lead_ = nullptr;
  bool spent_ = false;
};

}  // namespace

void search_causes(Laboratory& lab, const Outcomes& as_is, const Focus& focus, ProgramHunt& hunt) {
  Search(lab, as_is, focus, hunt).run();
}

}  // namespace samegrind
