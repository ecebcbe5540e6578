#include "checks/comparisons.h"

#include <fmt/core.h>

#include <algorithm>

#include "checks/explain.h"

namespace samegrind {
namespace {

/// What is compared of a program's profiles, and whether a difference is binding.
struct Rule {
  Scope scope;
  bool advisory = false;
};

Rule rule_for_threads(ThreadPolicy policy) {
  return {policy == ThreadPolicy::cost ? Scope::own_costs : Scope::own_calls,
          policy == ThreadPolicy::warn};
}

std::vector<Stream> compared_streams(const Program& program) {
  std::vector<Stream> streams;
  if (program.compare_stdout) streams.push_back(Stream::output);
  if (program.compare_stderr) streams.push_back(Stream::errors);
  return streams;
}

std::string_view name_of(Stream stream) {
  return stream == Stream::output ? "standard output" : "standard error";
}

/// The first of the runs that differs from `reference` in a scope or stream; null if none does.
template <typename Aspect>
const Observation* first_differing(const Observation& reference, const Observations& runs,
                                   Aspect aspect) {
  const auto it = std::find_if(runs.begin(), runs.end(), [&](const Observation* run) {
    return run->digest(aspect) != reference.digest(aspect);
  });
  return it == runs.end() ? nullptr : *it;
}

template <typename Aspect>
bool is_flaky(const std::vector<Observations>& settings, Aspect aspect) {
  return std::any_of(settings.begin(), settings.end(), [&](const Observations& repeats) {
    return first_differing(*repeats[0], repeats, aspect) != nullptr;
  });
}

void place(Finding& finding, Check check, const Observation& reference, const Observation& run) {
  finding.check = check;
  finding.setting = run.setting;
  finding.profile = run.profiles.front();
  if (check == Check::cpu_invariance) {
    finding.reference_setting = reference.setting;
    finding.details.insert(finding.details.begin(),
                           fmt::format("{} -> {}", reference.setting, run.setting));
  } else {
    finding.repeat = run.repeat;
    finding.details.insert(finding.details.begin(),
                           fmt::format("repeat {} -> repeat {}", reference.repeat, run.repeat));
  }
}

std::string starting_in(const Finding& finding) {
  return finding.function.empty() ? "" : ", first in " + finding.function;
}

constexpr const char* schedule_advice =
    "The thread schedule can cause this. If it cannot here, `threads: calls` makes it an error.";
constexpr const char* output_advice =
    "This is a fault of the program. If its output may vary, set `compare_output: false`.";

Finding repeats_differ(const Observation& a, const Observation& b, Rule rule, const char* advice,
                       const Evidence& evidence) {
  Finding finding = explain_profiles(a, b, rule.scope, evidence);
  finding.message =
      fmt::format("Repeats of the same command run differently{}.", starting_in(finding));
  finding.advisory = rule.advisory;
  finding.advice = advice;
  place(finding, Check::determinism, a, b);
  return finding;
}

std::optional<Finding> compare_repeats(const Observations& repeats, Rule rule,
                                       const Evidence& evidence) {
  const Observation& first = *repeats[0];
  const Observation* other = first_differing(first, repeats, rule.scope);
  if (other == nullptr) return std::nullopt;
  const char* advice = rule.advisory
                           ? schedule_advice
                           : "This is a fault of the program. `samegrind hunt` finds the cause.";
  if (rule.scope != Scope::process ||
      first_differing(first, repeats, Scope::own_costs) != nullptr) {
    return repeats_differ(first, *other, rule, advice, evidence);
  }
  // Only library code differs, which it may between runs whose process ids differ in length.
  std::map<std::string, const Observation*> firsts;
  for (const Observation* run : repeats) {
    const Observation& peer = *firsts.try_emplace(run->pid_lengths, run).first->second;
    if (peer.content != run->content) return repeats_differ(peer, *run, rule, advice, evidence);
  }
  return repeats_differ(first, *other, {rule.scope, true},
                        "Own code ran alike, and the process ids gained a digit between these "
                        "repeats, which can cause this.",
                        evidence);
}

}  // namespace

Findings check_determinism(const Program& program, const Observations& repeats,
                           const Evidence& evidence) {
  Findings findings;
  if (repeats.empty()) return findings;
  const Observation& first = *repeats[0];
  const Rule rule =
      any_threaded(repeats) ? rule_for_threads(program.threads) : Rule{Scope::process};
  if (std::optional<Finding> finding = compare_repeats(repeats, rule, evidence)) {
    findings.push_back(std::move(*finding));
  }
  for (const Stream stream : compared_streams(program)) {
    const Observation* other = first_differing(first, repeats, stream);
    if (other == nullptr) continue;
    findings.push_back({.message = fmt::format("Repeats print different {}.", name_of(stream)),
                        .details = explain_printed(first, *other, stream, evidence),
                        .advice = output_advice});
    place(findings.back(), Check::determinism, first, *other);
  }
  return findings;
}

Findings check_dump_order(const Observations& repeats) {
  // With threads, the schedule decides the order in which the profiler meets the functions.
  if (any_threaded(repeats)) return {};
  std::map<Digest, const Observation*> firsts;
  for (const Observation* run : repeats) {
    const Observation& first = *firsts.try_emplace(run->content, run).first->second;
    if (first.layout == run->layout) continue;
    Finding finding{.fault = Fault::profiler,
                    .message = "Repeats with equal content are written in different orders.",
                    .advice = "This is a fault of the profiler, whose order follows its own heap."};
    place(finding, Check::dump_order, first, *run);
    return {finding};
  }
  return {};
}

Findings check_cpu_invariance(const Program& program, const std::vector<Observations>& settings,
                              bool excuse_flakes, const Evidence& evidence) {
  Findings findings;
  if (settings.size() < 2) return findings;
  const Observation& first = *settings[0][0];
  const bool threaded = std::any_of(settings.begin(), settings.end(), any_threaded);
  const Rule rule = threaded ? rule_for_threads(program.threads) : Rule{Scope::own_costs};
  const bool compare_profiles =
      !first.static_executable && !(excuse_flakes && is_flaky(settings, rule.scope));
  std::vector<Stream> streams = compared_streams(program);
  std::erase_if(streams,
                [&](Stream stream) { return excuse_flakes && is_flaky(settings, stream); });

  for (size_t i = 1; i < settings.size(); ++i) {
    const Observation* other = first_differing(first, settings[i], rule.scope);
    if (compare_profiles && other != nullptr) {
      Finding finding = explain_profiles(first, *other, rule.scope, evidence);
      finding.message = fmt::format("Own code runs differently than under {}{}.", first.setting,
                                    starting_in(finding));
      finding.advisory = rule.advisory;
      finding.advice = rule.advisory ? schedule_advice
                                     : "The program's path depends on the setting. If that is "
                                       "meant, give it `checks: {cpu-invariance: off}`.";
      place(finding, Check::cpu_invariance, first, *other);
      findings.push_back(std::move(finding));
    }
    for (const Stream stream : streams) {
      other = first_differing(first, settings[i], stream);
      if (other == nullptr) continue;
      findings.push_back({.message = fmt::format("The program prints different {} than under {}.",
                                                 name_of(stream), first.setting),
                          .details = explain_printed(first, *other, stream, evidence),
                          .advice = output_advice});
      place(findings.back(), Check::cpu_invariance, first, *other);
    }
  }
  return findings;
}

}  // namespace samegrind
