#include "hunt/hunt.h"

#include <algorithm>

#include "base/files.h"
#include "base/phrases.h"
#include "hunt/layouts.h"
#include "valgrind/helpers.h"

namespace samegrind {
namespace {

/// A program that never ends as it should has not passed, however alike its runs are.
void report_failure(const Laboratory& lab, HuntReport& report) {
  const auto& runs = lab.outcomes();
  if (runs.empty() || std::any_of(runs.begin(), runs.end(),
                                  [](const Outcome& run) { return run.findings.empty(); }))
    return;
  const bool any_usable =
      std::any_of(runs.begin(), runs.end(), [](const Outcome& run) { return run.usable; });
  Findings findings = runs.front().findings;
  for (Finding& finding : findings) finding.program = lab.subject.program.name;
  append(report.findings,
         any_usable ? with_levels(std::move(findings), lab.subject.policy) : std::move(findings));
}

void add_notices(const Subject& subject, const Outcome& first, ProgramHunt& hunt) {
  const Program& program = subject.program;
  if (subject.is_static) {
    hunt.notices.push_back(
        std::string("a static executable is out of the reach of the preloaded pins") +
        (subject.has_sources ? "; its code without debug information, such as libc, is not judged"
                             : ", and without debug information nothing is varied for it"));
  } else if (!program.pins.empty()) {
    hunt.notices.push_back("the suite pins " + list_of(program.pins.names()) +
                           ", so that is not varied");
  }
  if (first.own_objects != Strings{program.executable} && !first.own_objects.empty()) {
    Strings names;
    for (const std::string& object : first.own_objects) names.push_back(shown_path(object));
    hunt.notices.push_back("own code is " + list_of(names, 3));
  }
}

void hunt_program(Laboratory& lab, const HuntPlan& plan, HuntReport& report) {
  ProgramHunt& hunt = report.programs.emplace_back(ProgramHunt{lab.subject.program.name});
  try {
    // A small budget is better spent on trials.
    const bool brief = plan.focus.variant || plan.runs.value_or(SIZE_MAX) < 24;
    const Outcomes as_is = lab.run(std::vector<Trial>(brief ? 2 : 4, {.as_is = true}), "repeating");
    const auto usable =
        std::find_if(as_is.begin(), as_is.end(), [](const Outcome* run) { return run->usable; });
    if (usable != as_is.end()) {
      add_notices(lab.subject, **usable, hunt);
      const bool layouts = plan.focus.factors.has(Factor::profiler_layout);
      const bool program =
          plan.function.empty() && plan.focus.factors != Factors{Factor::profiler_layout};
      // Under a budget the search for causes goes on to its end, so the layouts come first.
      const bool layouts_first = lab.budget.is_set() && as_is.size() > 2 &&
                                 lab.subject.policy.level_of(Check::contiguity) == Level::error;
      if (layouts && (layouts_first || !program)) search_layouts(lab, as_is, plan.function, hunt);
      if (program) search_causes(lab, as_is, plan.focus, hunt);
      if (layouts && !layouts_first && program) search_layouts(lab, as_is, plan.function, hunt);
    }
  } catch (const BudgetSpent&) {
    hunt.complete = false;
  }
  std::stable_sort(hunt.causes.begin(), hunt.causes.end(), [](const Cause& a, const Cause& b) {
    return std::tuple(a.factor == Factor::profiler_layout, !a.proved, a.factor) <
           std::tuple(b.factor == Factor::profiler_layout, !b.proved, b.factor);
  });
  report_failure(lab, report);
  hunt.runs = lab.outcomes().size();
  hunt.outcomes = lab.counts();
  std::set<std::string> needed;
  for (const auto* causes : {&hunt.causes, &hunt.library_effects}) {
    for (const Cause& cause : *causes) needed.insert(cause.profiles.begin(), cause.profiles.end());
  }
  lab.tidy(needed);
}

}  // namespace

HuntReport hunt_suite(Suite suite, const HuntPlan& plan) {
  const auto start = std::chrono::steady_clock::now();
  if (suite.settings.empty()) suite.settings = {{"baseline"}};
  const Plan selected(suite, plan.selection);
  helper_path(preload_name);
  Supervisor supervisor(plan.jobs);
  Symbolizer symbolizer;
  const Profiler profiler = find_profiler(suite.profiler, supervisor);
  const ResultsFolder results(plan.out);
  const Equipment equipment{profiler,  supervisor,         symbolizer,   results,
                            plan.jobs, plan.whole_process, plan.progress};
  HuntReport report{profiler.version, plan.whole_process, plan.function};
  auto left = static_cast<int64_t>(selected.programs().size());
  for (const PlannedProgram& planned : selected.programs()) {
    Budget budget{plan.runs};
    const auto now = std::chrono::steady_clock::now();
    if (plan.time) budget.deadline = now + (start + *plan.time - now) / left--;
    Laboratory lab(equipment, Subject(suite, planned, selected.settings(), symbolizer), budget);
    hunt_program(lab, plan, report);
  }
  results.write_report(plan.finish(report));
  return report;
}

}  // namespace samegrind
