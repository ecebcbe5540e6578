#include "runner/judge.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/files.h"
#include "base/phrases.h"
#include "checks/comparisons.h"
#include "runner/own_code.h"

namespace samegrind {
namespace {

Observations observations_of(const Runs& runs) {
  Observations observations;
  for (const RunResult* run : runs) observations.push_back(&*run->observation);
  return observations;
}

bool is_on(const PlannedProgram& planned, Check check) {
  return planned.policy.level_of(check) != Level::off;
}

/// Without own code, `cpu-invariance` would pass by comparing nothing.
Findings check_own_code(const Program& program, const std::set<std::string>& objects) {
  Strings messages;
  for (const std::string& entry : program.own) {
    const auto matches = [&](const std::string& object) {
      return own_entry_matches(entry, object);
    };
    if (std::any_of(objects.begin(), objects.end(), matches)) continue;
    messages.push_back(
        fmt::format("{} in `own` matches no object that ran.", in_quotes(shown_path(entry))));
  }
  if (objects.empty() && messages.empty()) messages.emplace_back("No cost lies in own code.");
  Findings findings;
  for (const std::string& message : messages) {
    findings.push_back(
        {.check = Check::cpu_invariance,
         .fault = Fault::suite,
         .message = message,
         .advice = "Only own code is compared between settings; `own` names libraries that count.",
         .advisory = true});
  }
  return findings;
}

}  // namespace

Runs usable_runs(std::span<const RunResult> runs) {
  Runs usable;
  for (const RunResult& run : runs) {
    if (run.observation) usable.push_back(&run);
  }
  return usable;
}

Findings judge_cell(const PlannedProgram& planned, const Runs& repeats, const Evidence& evidence) {
  const Observations observations = observations_of(repeats);
  Findings findings;
  if (is_on(planned, Check::determinism))
    findings = check_determinism(*planned.program, observations, evidence);
  append(findings, check_dump_order(observations));
  return with_levels(std::move(findings), planned.policy);
}

Findings compare_settings(const PlannedProgram& planned, const Runs& runs,
                          const Evidence& evidence) {
  if (runs.empty() || !is_on(planned, Check::cpu_invariance)) return {};
  std::vector<Observations> settings;
  for (const Observation* run : observations_of(runs)) {
    if (settings.empty() || settings.back()[0]->setting != run->setting) settings.emplace_back();
    settings.back().push_back(run);
  }
  Findings findings = check_own_code(*planned.program, own_objects_of(runs));
  append(findings, check_cpu_invariance(*planned.program, settings,
                                        is_on(planned, Check::determinism), evidence));
  return with_levels(std::move(findings), planned.policy);
}

Strings limits_of(const PlannedProgram& planned, const Runs& runs) {
  const Program& program = *planned.program;
  Strings notices;
  if (runs.empty()) return notices;
  if (runs[0]->observation->static_executable && is_on(planned, Check::cpu_invariance) &&
      runs.front()->summary.setting != runs.back()->summary.setting) {
    notices.emplace_back(
        "a static executable contains libc, so its costs are not compared across settings");
  }
  if (!any_threaded(observations_of(runs))) return notices;
  if (program.threads == ThreadPolicy::warn) {
    notices.emplace_back(
        "with threads, costs are not judged and calls only warn; see the `threads` key");
  } else if (program.threads == ThreadPolicy::calls) {
    notices.emplace_back("with threads, calls are judged but costs are not");
  } else if (planned.golden && program.golden && program.golden->level == GoldenLevel::process) {
    notices.emplace_back("with threads, library costs stay out of the golden file");
  }
  return notices;
}

Findings findings_so_far(std::span<const RunResult> runs, const ProgramResult& result) {
  Findings findings = result.comparison;
  for (const RunResult& run : runs) append(findings, run.findings);
  for (const Findings& cell : result.cells) append(findings, cell);
  return findings;
}

void FirstMentions::filter(size_t index, Findings& findings) {
  std::set<const size_t*> said_here;
  std::erase_if(findings, [&](const Finding& finding) {
    if (finding.check != Check::attribution) return false;
    size_t& first = said_.try_emplace({finding.message, finding.addresses}, index).first->second;
    first = std::min(first, index);
    return first < index || !said_here.insert(&first).second;
  });
}

void keep_first_mentions(std::span<RunResult> runs) {
  FirstMentions mentions;
  for (size_t i = 0; i < runs.size(); ++i) mentions.filter(i, runs[i].findings);
}

}  // namespace samegrind
