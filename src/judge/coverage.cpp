#include "judge/coverage.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "base/files.h"
#include "base/keys.h"
#include "base/phrases.h"
#include "engine/own_code.h"
#include "judge/checks/regression.h"
#include "suite/harness/harness.h"
#include "symbols/demangle.h"

namespace samegrind {
namespace {

/// Why the program's costs were not held against earlier ones, or only in part.
std::string on_costs(const Plan& plan, const PlannedCase& planned, const Samples& runs) {
  const Program& program = *planned.program;
  const GoldenLevel level = program.golden_level();
  if (!planned.limits.empty()) return "";
  if (!planned.subject->id.name.empty() && planned.policy.is_on(Check::regression) &&
      !program.measurements.empty())
    return "some of its measurements have no limit, and were not judged";
  if (!program.limits.empty())
    return "its totals were not judged, since `regression` or each of its limits is off";
  if (plan.suite().golden_dir.empty()) {
    if (program.golden) return "`golden` has no effect, because the suite has no golden_dir";
    return plan.suite().path.empty()
               ? "costs were not compared with an earlier version; `samegrind init` sets that up"
               : "costs were not compared with an earlier version; give --against REF, or add "
                 "`golden_dir` and `golden: total`";
  }
  if (!planned.golden) return "";
  if (level == GoldenLevel::shape)
    return "the level `shape` does not judge costs; `golden: total` does";
  if (any_free_threads(runs) && program.threads != ThreadPolicy::cost) {
    return fmt::format(
        "with threads, no costs were recorded or judged, despite `golden: {}`; "
        "`pin: [thread-schedule]` judges them",
        name_of(level));
  }
  if (any_free_threads(runs) && level == GoldenLevel::process)
    return "with threads, library costs stay out of the golden file";
  return level == GoldenLevel::cost ? "the level `cost` does not judge what calls into libraries "
                                      "cost; `golden: total` does"
                                    : "";
}

std::string on_threads(const PlannedCase& planned, const Samples& runs) {
  const Program& program = *planned.program;
  if (!any_threaded(runs) || program.threads == ThreadPolicy::cost) return "";
  if (!any_free_threads(runs)) {
    const auto differs = [&](const Sample* run) {
      return run->cpu == runs[0]->cpu && run->hwcaps != runs[0]->hwcaps &&
             run->digests.own_costs != runs[0]->digests.own_costs;
    };
    return planned.policy.is_on(Check::cpu_invariance) && !program.dispatches &&
                   std::ranges::any_of(runs, differs)
               ? "other code in libc shifts the pinned schedule, so own costs differ between "
                 "settings and were not "
                 "compared; `threads: cost` compares them"
               : "";
  }
  const char* judged =
      !planned.limits.empty() ? "the totals are judged, but not whether costs repeat"
      : program.threads == ThreadPolicy::warn ? "costs are not judged and calls only warn"
                                              : "calls are judged but costs are not";
  return fmt::format("with threads, {}{}", judged,
                     program.pins.has(Source::thread_schedule)
                         ? ""
                         : "; `pin: [thread-schedule]` makes all counts exact");
}

/// A pattern may match any number of functions that were never out of line. But one that was
/// measured, and is inlined now, could grow unseen.
Findings inlined_since(const Baseline& baseline, const Case& subject, const Strings& present) {
  const Program& program = *subject.program;
  Findings findings;
  for (const std::string& region : value_or_empty(baseline.listed, program.name)) {
    if (is_among(region, present) || (!is_among(region, subject.inlined_away) &&
                                      !is_among(unqualified_name(region), subject.inlined_away)))
      continue;
    findings.push_back(
        {.check = Check::regression,
         .fault = Fault::suite,
         .message = fmt::format(
             "The region {} was inlined away since {}, so its work is no longer measured.",
             in_quotes(region), baseline.name),
         .advice = "Mark it noinline, or make `region` name a function that calls it instead.",
         .program = program.name});
    findings.back().measurement = region;
  }
  return findings;
}

}  // namespace

Strings notices_of_runs(std::span<const Sample> runs) {
  Strings notices;
  std::map<std::string, Strings> left_out;
  for (const Sample& run : runs) {
    for (const std::string& notice : run.notices) {
      if (!run.is_left_out() && !is_among(notice, notices)) notices.push_back(notice);
    }
    if (run.is_left_out() && !run.notices.empty() &&
        !is_among(run.setting, left_out[run.notices.back()]))
      left_out[run.notices.back()].push_back(run.setting);
  }
  for (const auto& [reason, models] : left_out)
    notices.push_back(fmt::format("`auto` left out {}: {}", list_of(models), reason));
  return notices;
}

Strings unjudged_of(const Plan& plan, const PlannedCase& planned, const Samples& runs) {
  const Program& program = *planned.program;
  Strings notices;
  if (runs.empty()) return notices;
  const char* output = program.compare_stdout || program.compare_stderr ? "" : " or what it prints";
  if (planned.subject->id.is_test())
    notices.push_back(
        fmt::format("only the bodies of its cases were judged, and not their set-up{}", output));
  if (planned.subject->id.is_test() && any_threaded(runs))
    notices.emplace_back(
        "a thread that is alive during a case's body counts in full, even if the set-up started "
        "it");
  const Harness* harness = harness_named(planned.subject->id.source);
  const Sources pins = program.pins - (harness != nullptr ? harness->pins : Sources());
  if (!pins.empty() && planned.policy.is_on(Check::determinism))
    notices.push_back(
        fmt::format("the suite pins {}, so a flake from there would not show",
                    (all_pins - program.pins).empty() ? "all that it can" : list_of(pins.names())));
  if (planned.subject->id.is_region())
    notices.push_back(
        fmt::format("only its regions were judged, and not the rest of it{}", output));
  if (planned.subject->id.name.empty() && !planned.limits.empty() &&
      !runs[0]->costs.at(0).name.empty())
    notices.emplace_back(
        "the limits held for its named dumps, and not for work outside them or in other threads");
  if (planned.policy.is_on(Check::cpu_invariance) &&
      runs.front()->setting != runs.back()->setting) {
    if (runs[0]->static_executable)
      notices.emplace_back(
          "a static executable contains libc, so its costs are not compared across settings");
  }
  const std::vector<Setting>& settings = plan.expanded().settings;
  // The runtimes of Go and Python always ask.
  if (std::ranges::any_of(runs, &Sample::asks_cpu) &&
      (harness == nullptr || !harness->needs_counter) &&
      std::ranges::all_of(settings, [](const Setting& setting) { return setting.cpu.empty(); })) {
    notices.emplace_back(
        "it asks the processor what it can do, but only one of its paths ran, as `hwcaps` steers "
        "only glibc; "
        "add settings such as `old: {cpu: x86-64}`");
  }
  if (std::string threads = on_threads(planned, runs); !threads.empty())
    notices.push_back(std::move(threads));
  if (std::string costs = on_costs(plan, planned, runs); !costs.empty())
    notices.push_back(std::move(costs));
  return notices;
}

Strings unjudged_objects_of(const Suite& suite, const Program& program, const Samples& runs) {
  const OwnCode own = own_code_of(runs);
  // Of Python's, all in the project are own code, and an installation there is not the project's.
  if (program.env.contains(python_project_variable)) return {};
  const Strings project = project_folders(suite.folder, program.executable);
  std::set<std::string> objects;
  for (const Sample* run : runs) {
    for (const auto& [object, content] : run->inputs->objects) objects.insert(object);
  }
  Strings names;
  for (const std::string& object : objects) {
    if (owner_of({.object = object}, own, project) == Owner::project)
      names.push_back(shown_path(object));
  }
  if (names.empty()) return {};
  return {fmt::format(
      "{} ran and {} in the project, but not in `own`; add {} there, or golden files and "
      "cpu-invariance take {} for a system library",
      list_of(names, 5), names.size() == 1 ? "lies" : "lie", names.size() == 1 ? "it" : "them",
      names.size() == 1 ? "it" : "each")};
}

Findings gone_since(const Baseline& baseline, const ExpandedSuite& suite,
                    const std::map<std::string, Strings>& present, const Selection& selection) {
  Findings findings;
  for (const auto& [program, names] : baseline.listed) {
    const std::string gone = present.contains(program)
                                 ? on_gone_measurements(baseline.name, names, present.at(program))
                                 : "the baseline has this program, but the suite no longer does";
    // With an edited workload, the base's own cases judge the new code.
    if (gone.empty() ||
        (baseline.edits_workload && baseline.edits_code && present.contains(program)))
      continue;
    const auto has_tests = [&program = program](const Case& subject) {
      return subject.program->name == program && subject.id.is_test();
    };
    if (baseline.is_built_here && !baseline.edits_workload &&
        std::ranges::any_of(suite.cases, has_tests)) {
      Strings lost = names;
      std::erase_if(lost, [&now = present.at(program)](const std::string& name) {
        return is_among(name, now);
      });
      findings.emplace_back(escaped(baseline.name, "It no longer has " + list_of(lost, 10)))
          .program = program;
    } else {
      findings.push_back(note(gone, program));
    }
  }
  for (const Case& subject : suite.cases) {
    if (!subject.inlined_away.empty() && selection.measurements.empty())
      append(findings, inlined_since(baseline, subject, present.at(subject.program->name)));
  }
  return findings;
}

}  // namespace samegrind
