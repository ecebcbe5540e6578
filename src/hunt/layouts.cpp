// Callgrind's order of blocks follows its own heap, which the length of its output path shifts.
// Neighbouring lengths tend to split the same functions, so they are visited in large strides, and
// no rate is ever drawn from their number.
#include "hunt/layouts.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/error.h"
#include "base/phrases.h"
#include "checks/snapshot.h"
#include "model/function_names.h"

namespace samegrind {
namespace {

class LayoutSearch {
 public:
  LayoutSearch(Laboratory& lab, const Outcomes& as_is, const std::string& pattern,
               ProgramHunt& hunt)
      : lab_(lab), pattern_(pattern), hunt_(hunt), seen_(as_is) {
    const Policy& policy = lab.subject.policy;
    level_ = pattern.empty()
                 ? std::max(policy.level_of(Check::contiguity), policy.level_of(Check::dump_order))
                 : Level::error;
    // A split can only be laid at the layout's door if the content is equal.
    as_is_ = as_is[0]->content == as_is[1]->content || lab.subject.is_static;
    if (as_is_) return;
    seen_.clear();
    for (const Outcome& run : lab.outcomes()) {
      const Trial& trial = run.trial;
      if (!run.set_aside && !trial.as_is && trial.varied.empty() && !trial.through_loader() &&
          trial.profiler_args.empty())
        seen_.push_back(&run);
    }
  }

  void run() {
    if (level_ == Level::off) return;
    const size_t most = !pattern_.empty() || lab_.budget.is_set() ? layout_count : 32;
    try {
      for (size_t next = 0; level_ == Level::error && next < most && !find_contrast();) {
        std::vector<Trial> trials;
        constexpr size_t stride = 37;
        for (size_t i = 0; i < lab_.batch_size() && next < most; ++i)
          trials.push_back({.as_is = as_is_, .layout = ++next * stride % layout_count});
        for (const Outcome* run : lab_.run(trials, "shifting the profiler's heap"))
          seen_.push_back(run);
      }
    } catch (const BudgetSpent&) {
      hunt_.complete = hunt_.complete && (pattern_.empty() || seen_.size() > 2);
    }
    std::set<std::optional<size_t>> layouts;
    for (const Outcome* run : seen_) layouts.insert(run->trial.layout);
    hunt_.layouts = layouts.size();
    if (find_contrast() || (level_ == Level::error && find_lesser_fault())) report();
  }

 private:
  [[nodiscard]] bool is_wanted(const std::string& function) const {
    return pattern_.empty() || selects(pattern_, function);
  }

  [[nodiscard]] static const Finding* split_of(const Outcome& run, const std::string& function) {
    const auto it = std::find_if(run.splits.begin(), run.splits.end(),
                                 [&](const Finding& split) { return split.function == function; });
    return it != run.splits.end() ? &*it : nullptr;
  }

  /// A function that one layout splits and another does not; own and named code if there is any.
  bool find_contrast() {
    const auto rank = [](const Finding* split) {
      return split == nullptr ? 0
                              : 1 + static_cast<int>(split->own) +
                                    2 * static_cast<int>(!is_unnamed(split->function));
    };
    for (const Outcome* run : seen_) {
      for (const Finding& split : run->splits) {
        if (!is_wanted(split.function) || rank(&split) <= rank(split_)) continue;
        const auto whole = std::find_if(seen_.begin(), seen_.end(), [&](const Outcome* other) {
          return other->usable && other->aspects == run->aspects &&
                 split_of(*other, split.function) == nullptr;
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
    for (const Outcome* run : seen_) {
      const auto wanted =
          std::find_if(run->splits.begin(), run->splits.end(),
                       [&](const Finding& split) { return is_wanted(split.function); });
      const bool reordered = pattern_.empty() && !run->threaded &&
                             run->content == seen_[0]->content && run->bytes != seen_[0]->bytes &&
                             lab_.subject.policy.level_of(Check::dump_order) == Level::error;
      if (wanted == run->splits.end() && !reordered) continue;
      faulty_ = run;
      if (wanted != run->splits.end()) split_ = &*wanted;
      if (split_ == nullptr) sound_ = seen_[0];
      return true;
    }
    return false;
  }

  [[nodiscard]] bool shows_fault(const Outcome& run) const {
    return split_ != nullptr ? split_of(run, split_->function) != nullptr
                             : run.bytes == faulty_->bytes;
  }

  void report() {
    Cause cause{.factor = Factor::profiler_layout,
                .level = level_,
                .reproduce = lab_.command_line_of(*faulty_)};
    if (sound_ != nullptr) cause.profiles.push_back(sound_->profiles[0]);
    cause.profiles.push_back(faulty_->profiles[0]);
    const auto hits = std::count_if(seen_.begin(), seen_.end(),
                                    [&](const Outcome* run) { return shows_fault(*run); });
    if (split_ != nullptr) {
      cause.culprit = {.function = split_->function, .source = split_->source};
      cause.evidence = {split_->message, fmt::format("It is split in {} of {}, with equal costs.",
                                                     hits, count_of(seen_.size(), "run"))};
    } else {
      cause.evidence = {"Equal content is written in different orders."};
    }
    try {
      if (sound_ != nullptr) {
        const Outcomes again = lab_.run({faulty_->trial, sound_->trial}, "proving profiler-layout");
        cause.proved = shows_fault(*again[0]) && !shows_fault(*again[1]) && again[1]->usable;
      }
    } catch (const BudgetSpent&) {
      cause.evidence.emplace_back("The hunt ended before the proof.");
    }
    if (cause.proved)
      cause.evidence.emplace_back(
          "Only the length of the output path differs. Changing it back restored the result.");
    hunt_.causes.push_back(std::move(cause));
  }

  Laboratory& lab_;
  const std::string& pattern_;
  ProgramHunt& hunt_;
  Outcomes seen_;
  Level level_ = Level::warning;
  bool as_is_ = true;
  const Finding* split_ = nullptr;
  const Outcome* faulty_ = nullptr;
  const Outcome* sound_ = nullptr;
};

void require_function(const Laboratory& lab, const Outcome& run, const std::string& pattern) {
  Strings names;
  for (const Profile& profile : lab.profiles_of(run)) {
    for (const Part& part : profile.parts) {
      for (const Block& block : part.blocks) names.push_back(profile.names[block.function.name]);
    }
  }
  if (std::any_of(names.begin(), names.end(),
                  [&](const std::string& name) { return selects(pattern, name); }))
    return;
  const std::string nearest = suggestion(pattern, names);
  throw input_error(fmt::format("--function {}: no such function ran in {}{}", in_quotes(pattern),
                                lab.subject.program.name, nearest.ends_with('?') ? nearest : ""));
}

}  // namespace

void search_layouts(Laboratory& lab, const Outcomes& as_is, const std::string& pattern,
                    ProgramHunt& hunt) {
  if (!pattern.empty()) require_function(lab, as_is[0]->usable ? *as_is[0] : *as_is[1], pattern);
  LayoutSearch(lab, as_is, pattern, hunt).run();
}

}  // namespace samegrind
