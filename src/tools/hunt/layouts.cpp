// Callgrind's order of blocks follows its own heap, which the length of its output path shifts.
// Neighbouring lengths tend to split the same functions, so they are visited in large strides, and
// no rate is ever drawn from their number.
#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "base/error.h"
#include "base/phrases.h"
#include "model/function_names.h"
#include "tools/hunt/search.h"

namespace samegrind {
namespace {

class LayoutSearch {
 public:
  LayoutSearch(TrialRunner& runner, const Trials& as_is, const std::string& pattern,
               ProgramHunt& hunt)
      : runner_(runner), pattern_(pattern), hunt_(hunt), seen_(as_is) {
    const Policy& policy = runner.hunted.policy;
    level_ = pattern.empty()
                 ? std::max(policy.level_of(Check::contiguity), policy.level_of(Check::dump_order))
                 : Level::error;
    // A split can only be laid at the layout's door if the content is equal.
    as_is_ = as_is[0]->sample.digests.content == as_is[1]->sample.digests.content ||
             runner.hunted.is_static;
    if (as_is_) return;
    seen_.clear();
    for (const Trial& run : runner.trials()) {
      const Conditions& conditions = run.conditions;
      if (!run.set_aside && !conditions.as_is && conditions.varied.empty() &&
          !conditions.through_loader() && conditions.profiler_args.empty())
        seen_.push_back(&run);
    }
  }

  void run() {
    if (level_ == Level::off) return;
    const size_t most = !pattern_.empty() || runner_.budget.is_set() ? layout_count : 32;
    try {
      for (size_t next = 0; level_ == Level::error && next < most && !find_contrast();) {
        std::vector<Conditions> trials;
        constexpr size_t stride = 37;
        for (size_t i = 0; i < runner_.batch_size() && next < most; ++i)
          trials.push_back({.as_is = as_is_, .layout = ++next * stride % layout_count});
        for (const Trial* run : runner_.run(trials, "shifting the profiler's heap"))
          seen_.push_back(run);
      }
    } catch (const BudgetSpent&) {
      hunt_.complete = hunt_.complete && (pattern_.empty() || seen_.size() > 2);
    }
    std::set<std::optional<size_t>> layouts;
    for (const Trial* run : seen_) layouts.insert(run->conditions.layout);
    hunt_.layouts = layouts.size();
    if (find_contrast() || (level_ == Level::error && find_lesser_fault())) report();
  }

 private:
  [[nodiscard]] bool is_wanted(const std::string& function) const {
    return pattern_.empty() || selects(pattern_, function);
  }

  [[nodiscard]] static bool splits(const Trial& run, const std::string& function) {
    return std::ranges::any_of(
        run.splits, [&](const Finding& split) { return split.place.function == function; });
  }

  /// A function that one layout splits and another does not; own and named code if there is any.
  bool find_contrast() {
    const auto rank = [](const Finding* split) {
      return split == nullptr ? 0
                              : 1 + static_cast<int>(split->own) +
                                    2 * static_cast<int>(!is_unnamed(split->place.function));
    };
    for (const Trial* run : seen_) {
      for (const Finding& split : run->splits) {
        if (!is_wanted(split.place.function) || rank(&split) <= rank(split_)) continue;
        const auto whole = std::ranges::find_if(seen_, [&](const Trial* other) {
          return other->sample.is_usable() && other->aspects == run->aspects &&
                 !splits(*other, split.place.function);
        });
        if (whole == seen_.end()) continue;
        split_ = &split;
        faulty_ = run;
        sound_ = *whole;
      }
    }
    return split_ != nullptr;
  }

  /// A function that every layout splits, or an order that differs without any split.
  bool find_lesser_fault() {
    for (const Trial* run : seen_) {
      const auto wanted = std::ranges::find_if(
          run->splits, [&](const Finding& split) { return is_wanted(split.place.function); });
      const bool reordered = pattern_.empty() && !run->sample.threaded &&
                             run->sample.digests.content == seen_[0]->sample.digests.content &&
                             run->sample.digests.layout != seen_[0]->sample.digests.layout &&
                             runner_.hunted.policy.level_of(Check::dump_order) == Level::error;
      if (wanted == run->splits.end() && !reordered) continue;
      faulty_ = run;
      if (wanted != run->splits.end()) split_ = &*wanted;
      if (split_ == nullptr) sound_ = seen_[0];
      return true;
    }
    return false;
  }

  [[nodiscard]] bool shows_fault(const Trial& run) const {
    return split_ != nullptr ? splits(run, split_->place.function)
                             : run.sample.digests.layout == faulty_->sample.digests.layout;
  }

  void report() {
    Cause cause{.source = Source::profiler_layout, .level = level_};
    if (runner_.describe(faulty_->conditions).library_debug == LibraryDebug::untouched)
      cause.reproduce = runner_.command_line_of(*faulty_);
    if (sound_ != nullptr) cause.profiles.push_back(sound_->sample.profiles[0]);
    cause.profiles.push_back(faulty_->sample.profiles[0]);
    const auto hits =
        std::ranges::count_if(seen_, [&](const Trial* run) { return shows_fault(*run); });
    if (split_ != nullptr) {
      cause.culprit = {split_->place};
      cause.evidence = {split_->message, fmt::format("It is split in {} of {}, with equal costs.",
                                                     hits, count_of(seen_.size(), "run"))};
    } else {
      cause.evidence = {"Equal content is written in different orders."};
    }
    try {
      if (sound_ != nullptr) {
        const Trials again =
            runner_.run({faulty_->conditions, sound_->conditions}, "proving profiler-layout");
        cause.proved =
            shows_fault(*again[0]) && !shows_fault(*again[1]) && again[1]->sample.is_usable();
      }
    } catch (const BudgetSpent&) {
      cause.evidence.emplace_back("The hunt ended before the proof.");
    }
    if (cause.proved)
      cause.evidence.emplace_back(
          "Only the length of the output path differs. Changing it back restored the result.");
    hunt_.causes.push_back(std::move(cause));
  }

  TrialRunner& runner_;
  const std::string& pattern_;
  ProgramHunt& hunt_;
  Trials seen_;
  Level level_ = Level::warning;
  bool as_is_ = true;
  const Finding* split_ = nullptr;
  const Trial* faulty_ = nullptr;
  const Trial* sound_ = nullptr;
};

void require_function(const TrialRunner& runner, const Trial& run, const std::string& pattern) {
  Strings names;
  for (const Profile& profile : stored_profiles(run.sample)) {
    for (const Part& part : profile.parts) {
      for (const Block& block : part.blocks) names.push_back(profile.names[block.function.name]);
    }
  }
  if (std::ranges::any_of(names, [&](const std::string& name) { return selects(pattern, name); }))
    return;
  const std::string nearest = suggestion(pattern, names);
  throw input_error(fmt::format("--function {}: no such function ran in {}{}", in_quotes(pattern),
                                runner.hunted.program.name, nearest.ends_with('?') ? nearest : ""));
}

}  // namespace

void search_layouts(TrialRunner& runner, const Trials& as_is, const std::string& pattern,
                    ProgramHunt& hunt) {
  if (!pattern.empty())
    require_function(runner, as_is[0]->sample.is_usable() ? *as_is[0] : *as_is[1], pattern);
  LayoutSearch(runner, as_is, pattern, hunt).run();
}

}  // namespace samegrind
