// Pin everything and see that runs are equal. Then vary everything at once, trial after trial: one
// run tests all factors. When a trial differs, repeat it by groups and then singly, prove what is
// left, pin that factor for good and go on, since one cause can hide another.
//
// What differs although all is pinned is noise. It is reported as unproved and from then on
// ignored, function by function, so that causes elsewhere in the program can still be proved.
#include "hunt/search.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/phrases.h"
#include "hunt/culprit.h"
#include "hunt/noise.h"
#include "process/interrupt.h"

namespace samegrind {
namespace {

/// Without a budget. It meets every CPU setting and count, and rules out a rate of 14%.
constexpr unsigned usual_trials = 20;
constexpr unsigned loader_trials = 4;
constexpr unsigned schedule_trials = 6;

constexpr std::array factor_groups = {
    Factors{Factor::getrandom, Factor::at_random, Factor::directory_order},
    Factors{Factor::time, Factor::pid},
    Factors{Factor::heap_layout, Factor::heap_contents, Factor::stack_alignment},
    Factors{Factor::environment, Factor::cpu_count, Factor::cpu_features}};

class Search {
 public:
  Search(Laboratory& lab, const Outcomes& as_is, const Focus& focus, ProgramHunt& hunt)
      : lab_(lab), subject_(lab.subject), as_is_(as_is), focus_(focus), hunt_(hunt) {}

  void run() {
    try {
      search();
      // The pins themselves send the program another way, so it was not the user's that came out
      // clean.
      if (is_misled() &&
          drop_pin([&](const Outcome& run) { return differing(*as_is_[0], run, noise_).empty(); },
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
    if (noisy_pair_[0] != nullptr) {
      hunt_.causes.push_back(explain_noise(lab_, *noisy_pair_[0], *noisy_pair_[1], suspects_));
      if (plain_runs_agree() && hunt_.causes.back().factor == Factor::unknown) {
        hunt_.causes.back().evidence.emplace_back(
            "The plain repeats were equal. That fits a read of uninitialised stack, which Memcheck "
            "would show.");
      }
    } else if (hunt_.causes.empty() && is_whole_hunt()) {
      report_unexplained();
    }
  }

 private:
  [[nodiscard]] bool ends_well(const Outcome* run) const {
    return run->usable && run->ending.exited_with(subject_.program.exit_code);
  }

  [[nodiscard]] bool is_whole_hunt() const {
    return !focus_.variant && focus_.factors == Focus{}.factors;
  }

  [[nodiscard]] bool plain_runs_agree() const {
    return std::all_of(as_is_.begin(), as_is_.end(),
                       [&](const Outcome* run) { return run->aspects == as_is_[0]->aspects; });
  }

  [[nodiscard]] bool is_misled() const {
    return is_whole_hunt() && !lab_.equipment.whole_process && hunt_.causes.empty() &&
           noise_.empty() && baselines_[0] != nullptr && plain_runs_agree() &&
           as_is_[0]->aspects != baselines_[0]->aspects;
  }

  void search() {
    baselines_ = {};
    hunt_.clean_trials = 0;
    hunt_.library_effects.clear();
    calibrate();
    open_ = subject_.variable & focus_.factors;
    const bool shaken = baselines_[0]->threaded && focus_.factors.has(Factor::thread_schedule);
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

  void calibrate() {
    Outcomes pinned = lab_.run({{}, {}}, "pinning every source");
    const auto well = [&](const Outcome* run) { return ends_well(run); };
    if (std::all_of(as_is_.begin(), as_is_.end(), well) &&
        std::none_of(pinned.begin(), pinned.end(), well) && drop_harmful_pin()) {
      pinned = lab_.run({{}, {}}, "pinning every source");
    }
    baselines_[0] = pinned[0];
    note_noise(*pinned[0], *pinned[1]);
    if (pinned[0]->threaded) {
      std::vector<Trial> shaken;
      for (unsigned variant = 1; variant <= schedule_trials; ++variant)
        shaken.push_back({.varied = {Factor::thread_schedule}, .variant = variant});
      for (const Outcome* run : lab_.run(shaken, "shaking the threads"))
        note_noise(*pinned[0], *run);
    } else if (!noise_.empty()) {
      suspects_ = suspects_from_system_calls(lab_);
      if (suspects_->empty() && lab_.equipment.jobs > 1 && try_one_at_a_time()) return;
      for (const Outcome* run : lab_.run(std::vector<Trial>(4), "measuring the noise"))
        note_noise(*pinned[0], *run);
    }
  }

  /// A made-up process id names nothing in /proc, for one.
  bool drop_harmful_pin() {
    // It may only be the pinned values that the program fails with, which is a flake like any
    // other.
    const Outcomes others = lab_.run(
        {{.varied = subject_.variable, .variant = 1}, {.varied = subject_.variable, .variant = 2}},
        "checking the pins");
    return !ends_well(others[0]) && !ends_well(others[1]) &&
           drop_pin([&](const Outcome& run) { return ends_well(&run); }, "fails");
  }

  /// Gives up the first pin without which a run is right.
  bool drop_pin(const std::function<bool(const Outcome&)>& is_right, const std::string& symptom) {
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
      hunt_.notices.push_back("the program " + symptom + " when " + list_of(choice.names()) +
                              " is pinned, so that is neither pinned nor varied");
      return true;
    }
    subject_.pinned = pinned;
    return false;
  }

  bool try_one_at_a_time() {
    lab_.one_at_a_time = true;
    const Outcomes alone = lab_.run(std::vector<Trial>(5), "running one at a time");
    lab_.one_at_a_time = std::all_of(alone.begin(), alone.end(), [&](const Outcome* run) {
      return run->aspects == alone[0]->aspects;
    });
    if (!lab_.one_at_a_time) return false;
    hunt_.notices.emplace_back(
        "runs that overlap seem to disturb each other, as through a shared file, so the rest ran "
        "one at a time");
    baselines_[0] = alone[0];
    noise_.clear();
    noisy_pair_ = {};
    return true;
  }

  void note_noise(const Outcome& a, const Outcome& b, const Aspects& except = {}) {
    Aspects found = differing(a, b, except);
    if (found.empty()) return;
    if (noisy_pair_[0] == nullptr) noisy_pair_ = {&a, &b};
    noise_.merge(found);
  }

  void explore() {
    try_variants(1, usual_trials);
    if (!subject_.loader.empty()) try_variants(first_loader_variant, loader_trials);
    if (!lab_.equipment.whole_process) explain_library_noise();
    if (!lab_.equipment.whole_process && open_.has(Factor::cpu_features)) look_into_libraries();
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
        if (differs(*run) && open_ != open) break;
        ++next;
        if (differs(*run)) {
          isolate(*run);
        } else {
          lab_.equipment.results.remove_run(run->folder);
        }
        if (!loader) ++hunt_.clean_trials;
      }
    }
  }

  const Outcome& baseline_of(const Trial& trial) {
    const Outcome*& baseline = baselines_.at(trial.through_loader() ? 1 : 0);
    if (baseline == nullptr) baseline = &lab_.run_one(trial.with({}), "pinning every source");
    return *baseline;
  }

  bool differs(const Outcome& run) {
    // Most programs do not notice the loader, which saves its own baseline.
    return !differing(*baselines_[0], run, noise_).empty() &&
           !differing(baseline_of(run.trial), run, noise_).empty();
  }

  /// Of the runs with each of these sets varied, those that differ.
  Outcomes differing_among(const Outcome& run, const std::vector<Factors>& sets) {
    if (sets.size() == 1) return {&run};
    std::vector<Trial> trials;
    for (const Factors set : sets) trials.push_back(run.trial.with(set));
    Outcomes found = lab_.run(trials, "narrowing down " + list_of(run.trial.varied.names(), 3));
    std::erase_if(found, [&](const Outcome* other) { return !differs(*other); });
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
    if (!differs(lab_.run_one(run.trial.with(run.trial.varied), "trying again"))) return run;
    for (const Factor factor : run.trial.varied.list()) {
      const Outcome& without =
          lab_.run_one(run.trial.with(smallest->trial.varied - Factors{factor}), "narrowing down");
      if (differs(without) && !without.trial.varied.empty()) smallest = &without;
    }
    return *smallest;
  }

  /// Switches the factors off and on again. Some aspect must follow the switch every time.
  void prove(const Outcome& run) {
    if (!differs(run)) return;
    lead_ = &run;
    const Outcome& baseline = baseline_of(run.trial);
    const size_t rounds = noise_.empty() && !run.threaded && !subject_.is_static ? 1 : 3;
    std::vector<Trial> trials;
    for (size_t i = 0; i < rounds; ++i)
      trials.insert(trials.end(), {run.trial.with({}), run.trial.with(run.trial.varied)});
    const Outcomes again = lab_.run(trials, "proving " + list_of(run.trial.varied.names()));
    for (const Outcome* other : again)
      note_noise(other->trial.varied.empty() ? baseline : run, *other, noise_);
    if (!differs(run)) return;

    Factors blamed = run.trial.varied;
    if (blamed == Factors{Factor::cpu_features} && reads_the_setting_as_text(run))
      blamed = {Factor::environment};
    open_ = open_ - run.trial.varied - blamed;
    lead_ = nullptr;
    for (const Factor factor : blamed.list()) {
      const auto known = [&](const Cause& cause) { return cause.factor == factor; };
      if (std::any_of(hunt_.causes.begin(), hunt_.causes.end(), known)) continue;
      Cause cause = cause_of(factor, baseline, run);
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
    return differs(lab_.run_one(placebo, "proving cpu-features"));
  }

  Cause cause_of(Factor factor, const Outcome& baseline, const Outcome& run) {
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

  /// `run` holds whole processes against each other, so it fails where own code runs alike.
  void explain_library_noise() {
    const auto same = [&](const Outcome* run) { return run->content == as_is_[0]->content; };
    if (!plain_runs_agree() || as_is_[0]->threaded ||
        std::all_of(as_is_.begin(), as_is_.end(), same))
      return;
    hunt_.notices.emplace_back(
        "plain repeats differ inside libraries, which fails `determinism` in `run`; "
        "--whole-process judges that");
    std::vector<Trial> trials;
    for (const Factor factor :
         (open_ & Factors{Factor::getrandom, Factor::at_random, Factor::time, Factor::pid}).list())
      trials.push_back({.varied = {factor}, .variant = 1});
    trials.emplace_back();
    const Outcomes runs = lab_.run(trials, "looking into the libraries");
    const uint64_t usual = baselines_[0]->library_instructions;
    for (const Outcome* run : runs) {
      if (run->trial.varied.empty() || run->library_instructions == usual ||
          runs.back()->library_instructions != usual)
        continue;
      add_library_effect(run->trial.varied.list()[0], *run, true);
    }
  }

  void add_library_effect(Factor factor, const Outcome& run, bool proved) {
    Cause effect = cause_of(factor, *baselines_[0], run);
    effect.proved = proved;
    effect.level = Level::warning;
    hunt_.library_effects.push_back(std::move(effect));
  }

  /// A cost that follows the CPU only inside libc is no flake, but it does move the total.
  void look_into_libraries() {
    const Outcome& baseline = *baselines_[0];
    const auto moved = [&](const Outcome& run, uint64_t Outcome::*count) {
      return std::max(run.*count, baseline.*count) - std::min(run.*count, baseline.*count);
    };
    const uint64_t notable =
        std::max<uint64_t>(10'000, (baseline.instructions + baseline.library_instructions) / 50);
    const Outcome* most = &baseline;
    for (const Outcome& run : lab_.outcomes()) {
      if (run.usable && !run.set_aside && run.trial.varied.has(Factor::cpu_features) &&
          !differs(run) &&
          moved(run, &Outcome::variant_instructions) > moved(*most, &Outcome::variant_instructions))
        most = &run;
    }
    if (moved(*most, &Outcome::variant_instructions) < notable) return;
    const Outcomes runs =
        lab_.run({most->trial.with({Factor::cpu_features}), {}}, "looking into the libraries");
    if (differs(*runs[0]) || moved(*runs[0], &Outcome::library_instructions) < notable) return;
    add_library_effect(Factor::cpu_features, *runs[0],
                       moved(*runs[1], &Outcome::library_instructions) < notable);
  }

  void report_lead() {
    const Outcome* baseline = baselines_.at(lead_->trial.through_loader() ? 1 : 0);
    const std::vector<Factor> left = lead_->trial.varied.list();
    Cause cause = cause_of(left.size() == 1 ? left[0] : Factor::unknown, *baseline, *lead_);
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
      if (!run.trial.as_is || run.aspects == as_is_[0]->aspects) continue;
      Cause cause = cause_of(Factor::unknown, *as_is_[0], run);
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
  const Outcomes& as_is_;
  const Focus& focus_;
  ProgramHunt& hunt_;

  /// All pinned: started directly, and through the loader.
  std::array<const Outcome*, 2> baselines_{};
  /// The factors that are not known to be causes.
  Factors open_;
  Aspects noise_;
  std::array<const Outcome*, 2> noisy_pair_{};
  std::optional<NoiseSuspects> suspects_;
  /// The narrowest trial that differs and is not explained yet.
  const Outcome* lead_ = nullptr;
  bool spent_ = false;
};

}  // namespace

void search_causes(Laboratory& lab, const Outcomes& as_is, const Focus& focus, ProgramHunt& hunt) {
  Search(lab, as_is, focus, hunt).run();
}

}  // namespace samegrind
