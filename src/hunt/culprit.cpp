// The culprit is a function that is called equally often and yet runs differently: the largest
// difference in cost is mostly a consequence. A profile has no order of time, so where several
// functions are like that, both runs are made again with a dump at each of their entries and exits.
// The first dump that differs then holds the first change.
#include "hunt/culprit.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/files.h"
#include "base/keys.h"
#include "checks/explain.h"
#include "hunt/flow.h"
#include "model/function_names.h"

namespace samegrind {
namespace {

struct Suspect {
  FunctionKey function;
  Parting parting;
  bool called_alike = false;
  uint64_t distance = 0;

  [[nodiscard]] auto rank() const {
    return std::tuple(called_alike, parting.certainty != Parting::Certainty::count, distance);
  }
};

uint64_t distance_of(uint64_t a, uint64_t b) { return std::max(a, b) - std::min(a, b); }

/// Where own code ran in one dump.
std::map<std::pair<std::string_view, uint64_t>, uint64_t> own_counts(const Profile& profile,
                                                                     const Part& part,
                                                                     const Judged& judged) {
  std::map<std::pair<std::string_view, uint64_t>, uint64_t> counts;
  for (const Block& block : part.blocks) {
    const FunctionKey function = key_of(profile, block.function);
    for (size_t i = block.first_record; judged.is_own(function) && i < block.end_record; ++i) {
      if (part.records[i].kind != Record::Kind::self) continue;
      counts[{function.object, part.records[i].place.position.address}] += part.costs_of(i)[0];
    }
  }
  return counts;
}

/// Leaves each profile with the first dump in which they differ. Returns false if there is none.
bool keep_first_difference(Profile& a, Profile& b, const Judged& judged) {
  for (size_t i = 0; i < std::min(a.parts.size(), b.parts.size()); ++i) {
    if (own_counts(a, a.parts[i], judged) == own_counts(b, b.parts[i], judged)) continue;
    for (Profile* profile : {&a, &b}) profile->parts = {Part(std::move(profile->parts[i]))};
    return true;
  }
  return false;
}

class Detective {
 public:
  Detective(Laboratory& lab, const Outcome& before, const Outcome& after)
      : lab_(lab),
        runs_{&before, &after},
        judged_(lab.judged(before.usable ? before : after)),
        before_(lab.profiles_of(before), judged_),
        after_(lab.profiles_of(after), judged_) {}

  Culprit solve(Factor factor, const Aspects& noise) {
    if (!runs_[0]->usable || !runs_[1]->usable) return {};
    culprit_.read_at = entry_of(factor);
    const std::vector<Suspect> suspects = suspects_among(differing(*runs_[0], *runs_[1], noise));
    if (!suspects.empty()) {
      blame(suspects);
    } else if (!culprit_.read_at || runs_[0]->instructions != runs_[1]->instructions) {
      blame_library_call();
    }
    if (culprit_.function.empty() && culprit_.read_at) {
      culprit_.function = culprit_.read_at->function;
      culprit_.source = culprit_.read_at->source;
    }
    return culprit_;
  }

 private:
  /// The likeliest first.
  [[nodiscard]] std::vector<Suspect> suspects_among(const Aspects& changed) const {
    std::vector<Suspect> suspects;
    for (const FunctionKey& function :
         keys_of_both(before_.tally.functions, after_.tally.functions)) {
      if (!judged_.is_own(function) || !changed.contains(aspect_of(function))) continue;
      std::optional<Parting> parting = parting_of(function, before_, after_);
      if (!parting) parting = indirect_call_in(function);
      if (!parting) continue;
      const uint64_t a = before_.instructions(function);
      const uint64_t b = after_.instructions(function);
      suspects.push_back(
          {function, *parting,
           a != 0 && b != 0 && before_.times_called(function) == after_.times_called(function),
           distance_of(a, b)});
    }
    std::stable_sort(suspects.begin(), suspects.end(),
                     [](auto& a, auto& b) { return a.rank() > b.rank(); });
    return suspects;
  }

  [[nodiscard]] std::optional<Parting> indirect_call_in(const FunctionKey& function) const {
    for (auto it = before_.calls.lower_bound({function});
         it != before_.calls.end() && it->first.caller == function; ++it) {
      const CallCost* later = find_value(after_.calls, it->first);
      if (judged_.is_own(it->first.callee) &&
          (later == nullptr || later->count != it->second.count)) {
        return Parting{it->first.site, Parting::Certainty::branch};
      }
    }
    return std::nullopt;
  }

  void blame(const std::vector<Suspect>& suspects) {
    const Suspect first = earliest(suspects).value_or(suspects.front());
    place(first.function, first.parting.site);
    culprit_.own_path = true;
    culprit_.instructions = {culprit_.function, before_.instructions(first.function),
                             after_.instructions(first.function)};
    for (const Suspect& suspect : suspects) {
      const FunctionKey& function = suspect.function;
      if (function == first.function) continue;
      if (suspect.called_alike) {
        culprit_.others.emplace_back(function.name);
      } else {
        culprit_.consequences.push_back({std::string(function.name), before_.times_called(function),
                                         after_.times_called(function)});
      }
    }
  }

  /// The runs again, divided at the suspects that are called seldom enough for that.
  std::optional<std::array<Profile, 2>> timelines(const std::vector<Suspect>& suspects) {
    Strings args;
    uint64_t dumps = 0;
    size_t candidates = 0;
    for (const Suspect& suspect : suspects) {
      if (!suspect.called_alike) continue;
      ++candidates;
      const uint64_t more = 2 * std::max<uint64_t>(1, before_.times_called(suspect.function));
      constexpr uint64_t most_dumps = 400;
      if (dumps + more > most_dumps || args.size() >= 64 || is_unnamed(suspect.function.name))
        continue;
      dumps += more;
      for (const char* when : {"before", "after"})
        args.push_back(fmt::format("--dump-{}={}", when, suspect.function.name));
    }
    const auto is_simple = [](const Outcome* run) {
      return !run->threaded && run->profiles.size() == 1 && !run->trial.as_is;
    };
    if (candidates < 2 || args.empty() || !is_simple(runs_[0]) || !is_simple(runs_[1]) ||
        runs_[0]->trial.varied == runs_[1]->trial.varied) {
      return std::nullopt;
    }
    std::vector<Trial> trials = {runs_[0]->trial, runs_[1]->trial};
    for (Trial& trial : trials) trial.profiler_args = args;
    try {
      const Outcomes again = lab_.run(trials, "finding the first change");
      std::vector<Profile> a = lab_.profiles_of(*again[0]);
      std::vector<Profile> b = lab_.profiles_of(*again[1]);
      if (a.size() == 1 && b.size() == 1) return std::array{std::move(a[0]), std::move(b[0])};
    } catch (const BudgetSpent&) {
      // The ranking has to do.
    }
    return std::nullopt;
  }

  std::optional<Suspect> earliest(const std::vector<Suspect>& suspects) {
    std::optional<std::array<Profile, 2>> both = timelines(suspects);
    if (!both || !keep_first_difference((*both)[0], (*both)[1], judged_)) return std::nullopt;
    const Flow& a = early_before_.emplace(std::vector{std::move((*both)[0])}, judged_);
    const Flow& b = early_after_.emplace(std::vector{std::move((*both)[1])}, judged_);
    std::optional<Suspect> best;
    for (Suspect suspect : suspects) {
      const std::optional<Parting> parting = parting_of(suspect.function, a, b);
      if (!parting || !suspect.called_alike) continue;
      // A dump may end in the middle of a loop, which the whole run shows better.
      if (parting->certainty == Parting::Certainty::branch) suspect.parting = *parting;
      suspect.called_alike = a.times_called(suspect.function) == b.times_called(suspect.function);
      if (!best || suspect.rank() > best->rank()) best = suspect;
    }
    return best;
  }

  /// Own code runs alike, so this names the call into a library whose cost moves most.
  void blame_library_call() {
    // By place, since another CPU makes it another callee.
    std::map<std::pair<FunctionKey, Site>, std::array<std::pair<uint64_t, std::string_view>, 2>>
        places;
    for (size_t side = 0; side < 2; ++side) {
      for (const auto& [call, cost] : (side == 0 ? before_ : after_).calls) {
        if (!judged_.is_own(call.caller) || judged_.is_own(call.callee) ||
            is_startup_code(call.caller.name))
          continue;
        auto& [sum, callee] = places[{call.caller, call.site}].at(side);
        sum += cost.inclusive;
        callee = call.callee.name;
      }
    }
    const auto moved = [](const auto& entry) {
      return distance_of(entry.second[0].first, entry.second[1].first);
    };
    const auto most = std::max_element(places.begin(), places.end(),
                                       [&](auto& a, auto& b) { return moved(a) < moved(b); });
    if (most == places.end() || moved(*most) == 0) return blame_library_function();
    const auto& [a, b] = most->second;
    place(most->first.first, most->first.second);
    culprit_.callee =
        a.second == b.second ? std::string(a.second) : fmt::format("{} -> {}", a.second, b.second);
    culprit_.instructions = {culprit_.callee, a.first, b.first};
  }

  /// As in the loader, which no own code calls.
  void blame_library_function() {
    uint64_t most = 0;
    for (const auto& [function, tally] : before_.tally.functions) {
      const uint64_t moved = distance_of(tally.self[0], after_.instructions(function));
      if (!judged_.counts(function) || moved <= most) continue;
      most = moved;
      culprit_.function = culprit_.callee = function.name;
      culprit_.instructions = {culprit_.function, tally.self[0], after_.instructions(function)};
    }
  }

  [[nodiscard]] std::vector<StackFrame> stack_at(const FunctionKey& function,
                                                 const Site& site) const {
    std::vector<StackFrame> stack =
        lab_.equipment.symbolizer.stack_at(function.object, site.address);
    if (stack.empty())
      stack.push_back({"", site.line == 0
                               ? SourceLine{}
                               : SourceLine{shown_path(std::string(site.file)), site.line}});
    stack.back().function = function.name;
    return stack;
  }

  static const StackFrame* users_frame(const std::vector<StackFrame>& stack) {
    const auto it = std::find_if(stack.begin(), stack.end(), [](const StackFrame& frame) {
      return frame.source.line != 0 && !is_system_header(frame.source.file);
    });
    return it != stack.end() ? &*it : nullptr;
  }

  /// The nearest place in the user's own source that leads to a function; failing that, in own
  /// code.
  [[nodiscard]] std::optional<StackFrame> users_caller(FunctionKey function) const {
    std::optional<StackFrame> nearest;
    for (std::set<FunctionKey> seen; seen.insert(function).second;) {
      const CallSite* call = after_.main_caller(function);
      if (call == nullptr) call = before_.main_caller(function);
      if (call == nullptr || is_startup_code(call->caller.name)) break;
      function = call->caller;
      if (!judged_.is_own(function)) continue;
      const std::vector<StackFrame> stack = stack_at(function, call->site);
      if (const StackFrame* frame = users_frame(stack)) return *frame;
      if (!nearest) nearest = stack.front();
    }
    return nearest;
  }

  void place(const FunctionKey& function, const Site& site) {
    culprit_.function = function.name;
    culprit_.inline_stack = stack_at(function, site);
    const StackFrame* frame = users_frame(culprit_.inline_stack);
    culprit_.source = (frame != nullptr ? *frame : culprit_.inline_stack.front()).source;
    if (frame == nullptr) culprit_.reached_from = users_caller(function);
  }

  [[nodiscard]] std::optional<StackFrame> entry_of(Factor factor) const {
    // libc has uses of its own for what our library stands in for.
    const bool only_ours =
        !lab_.subject.is_static && factor != Factor::at_random && factor != Factor::environment;
    for (const std::string& name : entry_points_of(factor)) {
      for (const auto& [function, tally] : after_.tally.functions) {
        if (function.name != name || judged_.is_own(function) ||
            (only_ours && !is_apparatus(function.object)))
          continue;
        if (std::optional<StackFrame> frame = users_caller(function)) return frame;
      }
    }
    return std::nullopt;
  }

  Laboratory& lab_;
  std::array<const Outcome*, 2> runs_;
  Judged judged_;
  Flow before_;
  Flow after_;
  /// Of the first dump that differs.
  std::optional<Flow> early_before_;
  std::optional<Flow> early_after_;
  Culprit culprit_;
};

}  // namespace

Culprit find_culprit(Laboratory& lab, const Outcome& before, const Outcome& after, Factor factor,
                     const Aspects& noise) {
  return Detective(lab, before, after).solve(factor, noise);
}

Strings other_differences(const Laboratory& lab, const Outcome& before, const Outcome& after,
                          const Aspects& noise) {
  const Aspects changed = differing(before, after, noise);
  Strings lines;
  if (changed.contains(ending_aspect)) {
    lines.push_back(fmt::format("In one run the program {}, and in the other it {}.",
                                describe(before.ending), describe(after.ending)));
  }
  for (const auto& [aspect, file] :
       {std::pair(output_aspect, run_file::output), {errors_aspect, run_file::errors}}) {
    if (!changed.contains(aspect) || !before.usable || !after.usable) continue;
    Strings difference = first_difference(lab.file_of(before, file), lab.file_of(after, file));
    difference[0] = fmt::format("It prints otherwise on {}, {}", file, difference[0]);
    lines.insert(lines.end(), difference.begin(), difference.end());
  }
  return lines;
}

}  // namespace samegrind
