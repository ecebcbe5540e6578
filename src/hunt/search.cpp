// Pin everything and see that runs are equal. Then vary everything at once, trial after trial: one
// run tests all sources. When a trial differs, repeat it by groups and then singly, prove what is
// left, pin that source for good and go on, since one cause can hide another.
#include "hunt/search.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "base/phrases.h"
#include "hunt/control.h"
#include "hunt/libraries.h"
#include "process/interrupt.h"

namespace samegrind {
namespace {

/// Without a budget. It meets every CPU setting and count, and rules out a rate of 14%.
constexpr unsigned usual_trials = 20;
constexpr unsigned loader_trials = 4;

constexpr std::array source_groups = {
    Sources{Source::getrandom, Source::at_random, Source::directory_order},
    Sources{Source::time, Source::pid},
    Sources{Source::heap_layout, Source::heap_contents, Source::stack_alignment},
    Sources{Source::environment, Source::cpu_count, Source::cpu_features}};

static_assert((source_groups[0] | source_groups[1] | source_groups[2] | source_groups[3]).mask ==
                  pinnable_sources.mask,
              "each source needs a group");

class Search {
 public:
  Search(TrialRunner& runner, const Trials& as_is, const Focus& focus, ProgramHunt& hunt)
      : runner_(runner),
        hunted_(runner.hunted),
        control_(runner, as_is, hunt.notices),
        focus_(focus),
        hunt_(hunt) {}

  void run() {
    try {
      search();
      // The pins themselves send the program another way, so it was not the user's that came out
      // clean.
      if (is_misled() && control_.drop_pin(
                             [&](const Trial& run) {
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
    return !focus_.variant && focus_.sources == Focus{}.sources;
  }

  [[nodiscard]] bool is_misled() const {
    return is_whole_hunt() && !runner_.context.whole_process && hunt_.causes.empty() &&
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
    open_ = hunted_.variable & focus_.sources;
    const bool shaken =
        control_.pinned()->measured.threaded && focus_.sources.has(Source::thread_schedule);
    if (open_.empty() && !shaken && !focus_.sources.has(Source::profiler_layout)) {
      hunt_.complete = false;
      hunt_.notices.push_back("nothing was varied: " + list_of(focus_.sources.names()) +
                              " does not apply here");
    } else if (focus_.variant) {
      try_variants(*focus_.variant, 1);
    } else {
      explore();
    }
  }

  void explore() {
    try_variants(1, usual_trials);
    if (!hunted_.loader.empty()) try_variants(first_loader_variant, loader_trials);
    if (!runner_.context.whole_process) find_library_effects(runner_, control_, open_, hunt_);
    if (runner_.budget.is_set())
      try_variants(usual_trials + 1, first_loader_variant - usual_trials - 1);
  }

  void try_variants(unsigned first, unsigned count) {
    if (first >= first_loader_variant && hunted_.loader.empty()) return;
    for (unsigned next = 0; next < count;) {
      // The loader is for the executable's address alone, and even variants only shift the heap.
      const bool loader = first >= first_loader_variant;
      const Sources varied = loader ? open_ & Sources{Source::heap_layout} : open_;
      if (varied.empty()) return;
      std::vector<Conditions> trials;
      for (size_t i = 0; i < runner_.batch_size() && next + i < count; ++i) {
        trials.push_back({.varied = varied,
                          .variant = first + (next + static_cast<unsigned>(i)) * (loader ? 2 : 1)});
      }
      const Sources open = open_;
      for (const Trial* run : runner_.run(trials, "varying every source")) {
        // What differs by a cause that is known by now must be tried again without it.
        if (control_.differs(*run) && open_ != open) break;
        ++next;
        if (control_.differs(*run)) {
          isolate(*run);
        } else {
          runner_.context.results.remove_run(run->measured.folder);
        }
        if (!loader) ++hunt_.clean_trials;
      }
    }
  }

  /// Of the runs with each of these sets varied, those that differ.
  Trials differing_among(const Trial& run, const std::vector<Sources>& sets) {
    if (sets.size() == 1) return {&run};
    std::vector<Conditions> trials;
    trials.reserve(sets.size());
    for (const Sources set : sets) trials.push_back(run.conditions.with(set));
    Trials found =
        runner_.run(trials, "narrowing down " + list_of(run.conditions.varied.names(), 3));
    std::erase_if(found, [&](const Trial* other) { return !control_.differs(*other); });
    return found;
  }

  void isolate(const Trial& run) {
    lead_ = &run;
    std::vector<Sources> groups;
    for (const Sources group : source_groups) {
      if (!(group & run.conditions.varied).empty()) groups.push_back(group & run.conditions.varied);
    }
    const Trials by_group = differing_among(run, groups);
    if (by_group.empty()) prove(minimal(run));
    for (const Trial* group : by_group) {
      lead_ = group;
      std::vector<Sources> singles;
      for (const Source source : group->conditions.varied.list()) singles.push_back({source});
      const Trials by_source = differing_among(*group, singles);
      if (by_source.empty()) prove(minimal(*group));
      for (const Trial* single : by_source) prove(*single);
    }
    lead_ = nullptr;
  }

  /// No part of the trial differs by itself: several sources act together, or it was noise.
  const Trial& minimal(const Trial& run) {
    const Trial* smallest = &run;
    if (!control_.differs(
            runner_.run_one(run.conditions.with(run.conditions.varied), "trying again")))
      return run;
    for (const Source source : run.conditions.varied.list()) {
      const Trial& without = runner_.run_one(
          run.conditions.with(smallest->conditions.varied - Sources{source}), "narrowing down");
      if (control_.differs(without) && !without.conditions.varied.empty()) smallest = &without;
    }
    return *smallest;
  }

  /// Switches the sources off and on again. Some aspect must follow the switch every time.
  void prove(const Trial& run) {
    if (!control_.differs(run)) return;
    lead_ = &run;
    const Trial& baseline = control_.baseline_of(run.conditions);
    const size_t rounds =
        control_.noise().empty() && !run.measured.threaded && !hunted_.is_static ? 1 : 3;
    std::vector<Conditions> trials;
    for (size_t i = 0; i < rounds; ++i)
      trials.insert(trials.end(),
                    {run.conditions.with({}), run.conditions.with(run.conditions.varied)});
    const Trials again = runner_.run(trials, "proving " + list_of(run.conditions.varied.names()));
    for (const Trial* other : again)
      control_.note_noise(other->conditions.varied.empty() ? baseline : run, *other,
                          control_.noise());
    if (!control_.differs(run)) return;

    Sources blamed = run.conditions.varied;
    if (blamed == Sources{Source::cpu_features} && reads_the_setting_as_text(run))
      blamed = {Source::environment};
    open_ = open_ - run.conditions.varied - blamed;
    lead_ = nullptr;
    for (const Source source : blamed.list()) {
      const auto known = [&](const Cause& cause) { return cause.source == source; };
      if (std::any_of(hunt_.causes.begin(), hunt_.causes.end(), known)) continue;
      Cause cause = control_.cause_of(source, baseline, run);
      cause.proved = true;
      const Sources partners = blamed - Sources{source};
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
  bool reads_the_setting_as_text(const Trial& run) {
    Conditions placebo = run.conditions.with(run.conditions.varied);
    placebo.placebo = true;
    // The loader reads it in any case, and a setting with `env` has no placebo.
    if (runner_.context.whole_process || !hunted_.has_placebo(run.conditions.variant)) return false;
    return control_.differs(runner_.run_one(placebo, "proving cpu-features"));
  }

  void report_lead() {
    const std::vector<Source> left = lead_->conditions.varied.list();
    Cause cause = control_.cause_of(left.size() == 1 ? left[0] : Source::unknown,
                                    control_.baseline_of(lead_->conditions), *lead_);
    cause.evidence.insert(cause.evidence.begin(),
                          "The hunt ended before the proof. The result changed when it varied " +
                              list_of(lead_->conditions.varied.names()) + ".");
    open_ = open_ - lead_->conditions.varied;
    cause.out_of_budget = true;
    hunt_.causes.push_back(std::move(cause));
  }

  /// Plain repeats differ, and yet no variation of ours showed it.
  void report_unexplained() {
    for (const Trial& run : runner_.trials()) {
      if (!run.conditions.as_is || run.aspects == control_.plain().aspects) continue;
      Cause cause = control_.cause_of(Source::unknown, control_.plain(), run);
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

  TrialRunner& runner_;
  HuntedProgram& hunted_;
  Control control_;
  const Focus& focus_;
  ProgramHunt& hunt_;

  /// The sources that are not known to be causes.
  Sources open_;
  /// The narrowest trial that differs and is not explained yet.
  const Trial* lead_ = nullptr;
  bool spent_ = false;
};

}  // namespace

void search_causes(TrialRunner& runner, const Trials& as_is, const Focus& focus,
                   ProgramHunt& hunt) {
  Search(runner, as_is, focus, hunt).run();
}

}  // namespace samegrind
