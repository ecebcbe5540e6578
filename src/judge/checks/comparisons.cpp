#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>
#include <span>
#include <utility>

#include "base/lists.h"
#include "judge/checks/checks.h"
#include "judge/difference/functions.h"
#include "judge/difference/runs.h"

namespace samegrind {
namespace {

constexpr const char* schedule_advice =
    "The thread schedule can cause this, and `pin: [thread-schedule]` holds that still. If it "
    "cannot here, `threads: calls` makes it an error.";
constexpr const char* flaky_advice =
    "This is a fault of the program. `samegrind hunt` finds the cause. If runs write to the same "
    "files, set `overlap: false`, or try -j 1.";
constexpr const char* flaky_output_advice =
    "This is a fault of the program. If runs write to the same files, set `overlap: false`, or try "
    "-j 1. If its output may vary, set `compare_output: false`.";
constexpr const char* output_advice =
    "This is a fault of the program. If its output may vary, set `compare_output: false`.";

std::string_view name_of(Stream stream) {
  return stream == Stream::output ? "standard output" : "standard error";
}

/// A finding about `run`, held against `reference`.
Finding between(Check check, const Sample& reference, const Sample& run, std::string message,
                const std::string& advice) {
  Finding finding{.check = check,
                  .message = std::move(message),
                  .advice = advice,
                  .setting = run.setting,
                  .profile = run.profiles.front()};
  if (check == Check::cpu_invariance) {
    finding.reference_setting = reference.setting;
    finding.details = {fmt::format("{} -> {}", reference.setting, run.setting)};
  } else {
    finding.repeat = run.repeat;
    finding.details = {fmt::format("repeat {} -> repeat {}", reference.repeat, run.repeat)};
  }
  return finding;
}

/// Adds a finding for the first of the runs that prints otherwise than `reference`.
void compare_printed(Check check, const Sample& reference, const Samples& runs, Stream stream,
                     std::string message, Findings& findings) {
  const Samples others = differing_from(reference, runs, stream);
  if (others.empty()) return;
  Finding finding = between(check, reference, *others[0], std::move(message),
                            check == Check::determinism ? flaky_output_advice : output_advice);
  finding.details += printed_difference(reference, *others[0], stream);
  findings.push_back(std::move(finding));
}

/// Shards may have been built in other folders.
std::string place_free_name(const FunctionName& function) {
  return fmt::format("{} {} {}", function.name, file_name(function.object),
                     file_name(function.file));
}

/// The own functions whose instructions or calls differ between repeats.
class FlakyFunctions {
 public:
  FlakyFunctions() = default;
  explicit FlakyFunctions(const Findings& between_repeats) {
    for (const Finding& finding : between_repeats) {
      if (!finding.difference) continue;
      for (const FunctionDifference& found : finding.difference->functions) {
        if (found.own && !found.library_call && (found.event.empty() || found.event == "Ir"))
          is_origin_[place_free_name(found.function)] |= found.is_origin();
      }
    }
  }

  [[nodiscard]] bool empty() const { return is_origin_.empty(); }
  /// One that a flake only calls more or less often still counts, if it costs a steady caller more.
  [[nodiscard]] bool explain(const FunctionDifference& origin) const {
    const auto it = is_origin_.find(place_free_name(origin.function));
    return it != is_origin_.end() && (it->second || origin.called_alike);
  }

 private:
  std::map<std::string, bool> is_origin_;
};

/// Lets each origin through once. Were only the first pair of runs explained, a waiver for what it
/// shows would hide what only a later pair does.
class NewOrigins {
 public:
  explicit NewOrigins(FlakyFunctions flaky = {})
      : flaky_(std::move(flaky)), is_first_(flaky_.empty()) {}

  void add(Finding finding, Difference difference, bool advisory, Findings& findings) {
    take_origins(difference, [&](const FunctionDifference& origin) {
      // One that was only doubtful so far is news again.
      const auto [known, is_new] = doubtful_.try_emplace(origin.function, origin.may_follow);
      const bool is_said = !is_new && (origin.may_follow || !std::exchange(known->second, false));
      return is_said || flaky_.explain(origin);
    });
    // The first counts even if it names no function.
    if (!std::exchange(is_first_, false) && difference.functions.empty()) return;
    finding.advisory = advisory;
    finding.explain(std::move(difference));
    findings.push_back(std::move(finding));
  }

 private:
  FlakyFunctions flaky_;
  std::map<FunctionName, bool> doubtful_;
  bool is_first_;
};

Findings compare_repeats(const Samples& repeats, SamenessRule rule, const Locator& locate) {
  Findings findings;
  NewOrigins origins;
  const auto add = [&](const Sample& a, const Sample& b, bool advisory, const std::string& advice) {
    origins.add(
        between(Check::determinism, a, b, "Repeats of the same command run differently.", advice),
        difference_between(a, b, rule.scope, locate), advisory, findings);
  };
  const Sample& first = *repeats[0];
  // The first run of each kind between which library code has an excuse to differ.
  Samples peers;
  std::set<Digest> seen = {digest_in(first, rule.scope)};
  const Sample* excused = nullptr;
  for (const Sample* run : repeats) {
    const auto known = std::ranges::find_if(
        peers, [&](const Sample* other) { return excuse_for_libraries(*other, *run).empty(); });
    const Sample* peer = known != peers.end() ? *known : peers.emplace_back(run);
    const bool only_libraries =
        rule.scope == Scope::process &&
        digest_in(*run, Scope::own_costs) == digest_in(first, Scope::own_costs);
    const Sample& reference = only_libraries ? *peer : first;
    if (digest_in(*run, rule.scope) == digest_in(reference, rule.scope)) {
      if (excused == nullptr && digest_in(*run, rule.scope) != digest_in(first, rule.scope))
        excused = run;
    } else if (seen.insert(digest_in(*run, rule.scope)).second || findings.empty()) {
      add(reference, *run, rule.advisory, rule.advisory ? schedule_advice : flaky_advice);
    }
  }
  if (findings.empty() && excused != nullptr) {
    add(first, *excused, true,
        fmt::format("Own code did the same work. Between these repeats {}, which can change what "
                    "libraries cost.",
                    excuse_for_libraries(first, *excused)));
  }
  return findings;
}

template <typename Aspect>
bool is_flaky(const std::vector<Samples>& settings, Aspect aspect) {
  return std::ranges::any_of(settings, [&](const Samples& repeats) {
    return !differing_from(*repeats[0], repeats, aspect).empty();
  });
}

/// Points the finding at the code that only `run`'s processor or setting led to.
void blame_path(const Sample& reference, const Sample& run, const Locator& locate,
                Finding& finding) {
  const auto show = [&](const StackFrame& frame, const std::string& setting) {
    finding.details.push_back(fmt::format(
        "only under {}: {}{}", setting, frame.function,
        frame.source.line == 0 ? ""
                               : fmt::format(" ({}:{})", frame.source.file, frame.source.line)));
  };
  const std::optional<StackFrame> usual = function_only_in(reference, run, locate);
  std::optional<StackFrame> other = function_only_in(run, reference, locate);
  if (usual) show(*usual, reference.setting);
  if (other) {
    show(*other, run.setting);
    finding.message.back() = ',';
    finding.message += fmt::format(" which does not run {}.", other->function);
  } else if (!run.static_executable) {
    Finding parting;
    parting.explain(difference_between(reference, run, Scope::own_costs, locate));
    if (!parting.place.function.empty()) {
      other = parting.place;
      finding.message.back() = ';';
      finding.message += fmt::format(" the two paths part in {}.", parting.place.function);
    }
  }
  if (!other && !usual) return;
  finding.place = {other ? *other : *usual};
  finding.advice =
      "The program takes another path here, and one of the two is wrong. If they may differ, as "
      "in rounding or in naming the processor, set `compare_output: false`.";
}

/// Holds one setting's repeats against the first of `runs`, which include them.
Findings compare_own_code(const Program& program, const Samples& runs, const Samples& repeats,
                          const Findings* between_repeats, const Locator& locate) {
  const Sample& first = *runs[0];
  if (first.setting == repeats[0]->setting) return {};
  SamenessRule rule = sameness_rule(program, Across::settings, runs);
  FlakyFunctions flaky;
  if (between_repeats != nullptr && is_flaky(by_setting(runs), rule.scope)) {
    flaky = FlakyFunctions(*between_repeats);
    // A schedule can move any function, also one that it has left alone so far.
    if (rule.advisory || flaky.empty()) rule.scope = Scope::nothing;
  }
  Findings findings;
  NewOrigins origins(flaky);
  for (const Sample* run : differing_from(first, repeats, rule.scope)) {
    origins.add(between(Check::cpu_invariance, first, *run,
                        fmt::format("Own code runs differently than under {}.", first.setting),
                        rule.advisory ? schedule_advice
                                      : "The program's path depends on the setting. If that is "
                                        "meant, give it `dispatches: true`."),
                difference_between(first, *run, rule.scope, locate), rule.advisory, findings);
    // In all that is not flaky, the other repeats equal this one.
    if (!flaky.empty()) break;
  }
  return findings;
}

}  // namespace

Findings check_determinism(const Program& program, const Samples& repeats, const Locator& locate) {
  if (repeats.empty()) return {};
  Findings findings =
      compare_repeats(repeats, sameness_rule(program, Across::repeats, repeats), locate);
  for (const Stream stream : all_streams) {
    compare_printed(Check::determinism, *repeats[0], repeats, stream,
                    fmt::format("Repeats print different {}.", name_of(stream)), findings);
  }
  return findings;
}

Findings check_dump_order(const Samples& repeats) {
  // With threads, the schedule decides the order in which the profiler meets the functions.
  if (any_free_threads(repeats)) return {};
  std::map<Digest, const Sample*> firsts;
  for (const Sample* run : repeats) {
    const Sample& first = *firsts.try_emplace(run->digests.content, run).first->second;
    if (first.digests.layout == run->digests.layout) continue;
    Finding finding = between(Check::dump_order, first, *run,
                              "Repeats with equal content are written in different orders.",
                              "This is a fault of the profiler, whose order follows its own heap.");
    finding.fault = Fault::profiler;
    return {finding};
  }
  return {};
}

Findings check_cpu_invariance(const Program& program, const Samples& runs,
                              const Findings* between_repeats, const Locator& locate) {
  Findings findings;
  const std::vector<Samples> settings = by_setting(runs);
  if (settings.size() < 2) return findings;
  // Own code is only held against a setting with the same processor, and under a pinned schedule
  // with the same code in libc.
  std::map<std::string, Samples> by_processor;
  const bool needs_same_libc =
      any_threaded(runs) && !any_free_threads(runs) && program.threads == ThreadPolicy::warn;
  const auto processor_of = [&](const Sample& run) {
    return run.cpu + " " + (needs_same_libc ? join(run.hwcaps, ",") : "");
  };
  for (const Sample* run : runs) by_processor[processor_of(*run)].push_back(run);
  const Sample& first = *runs[0];
  for (const Samples& repeats : std::span(settings).subspan(1)) {
    append(findings, compare_own_code(program, by_processor[processor_of(*repeats[0])], repeats,
                                      between_repeats, locate));
    for (const Stream stream : all_streams) {
      if (between_repeats != nullptr && is_flaky(settings, stream)) continue;
      const size_t known = findings.size();
      compare_printed(Check::cpu_invariance, first, repeats, stream,
                      fmt::format("The program prints different {} than under {}.", name_of(stream),
                                  first.setting),
                      findings);
      if (findings.size() > known && (program.dispatches || repeats[0]->cpu != first.cpu))
        blame_path(first, *repeats[0], locate, findings.back());
    }
  }
  return findings;
}

Findings check_ending(const Program& program, const Sample& reference,
                      std::span<const Sample> repeats, const Locator& locate) {
  const Sample& run = repeats[0];
  const auto has_failed = [](const Sample& repeat) {
    return !repeat.is_usable() && !repeat.findings.empty();
  };
  // An illegal instruction has its line already.
  if ((!program.dispatches && run.cpu == reference.cpu) ||
      !std::ranges::all_of(repeats, has_failed) || !run.findings[0].place.function.empty() ||
      run.findings[0].fault != Fault::program || run.files.empty() || run.profiles.empty())
    return {};
  Finding finding =
      between(Check::cpu_invariance, reference, run,
              fmt::format("The program ends differently than under {}.", reference.setting), "");
  blame_path(reference, run, locate, finding);
  finding.advice = "The program takes another path here, and fails on it.";
  return finding.place.function.empty() ? Findings() : Findings{finding};
}

}  // namespace samegrind
