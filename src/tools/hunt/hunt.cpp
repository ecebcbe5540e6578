#include "tools/hunt/hunt.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <tuple>

#include "base/files.h"
#include "base/phrases.h"
#include "engine/settings.h"
#include "engine/valgrind/helpers.h"
#include "runs/cases/expansion.h"
#include "tools/hunt/layouts.h"

namespace samegrind {
namespace {

constexpr const char* skipped_notice = "skipped, and so not hunted";

/// A program that never ends as it should has not passed, however alike its runs are.
void report_failure(const TrialRunner& runner, HuntReport& report) {
  const auto& runs = runner.trials();
  if (runs.empty() || std::any_of(runs.begin(), runs.end(),
                                  [](const Trial& run) { return run.measured.findings.empty(); }))
    return;
  const bool any_usable = std::any_of(runs.begin(), runs.end(),
                                      [](const Trial& run) { return run.measured.is_usable(); });
  Findings findings = runs.front().measured.findings;
  for (Finding& finding : findings) runner.hunted.subject.sign(finding);
  append(report.findings,
         any_usable ? with_levels(std::move(findings), runner.hunted.policy) : std::move(findings));
}

void add_notices(const TrialRunner& runner, const Trial& first, ProgramHunt& hunt) {
  const HuntedProgram& hunted = runner.hunted;
  const Program& program = hunted.program;
  if (hunted.traced.empty())
    hunt.notices.push_back(fmt::format(
        "{}: {}",
        hunted.is_static ? "no pin reaches a static executable here"
                         : "the pins reach only calls of libc's functions here, threads are only "
                           "delayed at random, and paths and file-state are not varied",
        runner.context.profiler.why_no_tracer));
  if (hunted.is_static) {
    hunt.notices.push_back(
        std::string("in a static executable, the heap and the stack are not varied") +
        (hunted.has_debug_information
             ? "; its code without debug information, such as libc, is not judged"
             : ", and without debug information nor are the environment and the CPU's features"));
  }
  if (!program.pins.empty()) {
    hunt.notices.push_back("the suite pins " + list_of(program.pins.names()) +
                           ", so that is not varied");
  }
  if (first.measured.own.objects != Strings{program.executable} &&
      !first.measured.own.objects.empty()) {
    Strings names;
    for (const std::string& object : first.measured.own.objects)
      names.push_back(shown_path(object));
    hunt.notices.push_back("own code is " + list_of(names, 3));
  }
}

/// The first runs alone, so that all the others find what it leaves behind.
Trials plain_runs(TrialRunner& runner, size_t count) {
  std::vector<Conditions> conditions(count - 1, {.as_is = true});
  conditions[0].watches_files = true;
  if (!runner.can_afford(count)) throw BudgetSpent();
  Trials runs = runner.run({conditions[0]}, "repeating");
  for (const Trial* run : runner.run(conditions, "repeating")) runs.push_back(run);
  return runs;
}

void hunt_program(TrialRunner& runner, const HuntPlan& plan, HuntReport& report) {
  ProgramHunt& hunt = report.programs.emplace_back(ProgramHunt{runner.hunted.program.name});
  hunt.measurement = runner.hunted.subject.id.name;
  try {
    // A small budget is better spent on trials.
    const bool brief = plan.focus.variant || plan.runs.value_or(SIZE_MAX) < 24;
    const Trials as_is = plain_runs(runner, brief ? 2 : 4);
    const auto usable = std::find_if(as_is.begin(), as_is.end(),
                                     [](const Trial* run) { return run->measured.is_usable(); });
    if (as_is[0]->measured.is_skipped()) hunt.notices.emplace_back(skipped_notice);
    if (usable != as_is.end()) {
      add_notices(runner, **usable, hunt);
      const bool layouts = plan.focus.sources.has(Source::profiler_layout);
      const bool program =
          plan.function.empty() && plan.focus.sources != Sources{Source::profiler_layout};
      // Under a budget the search for causes goes on to its end, so the layouts come first.
      const bool layouts_first = runner.budget.is_set() && as_is.size() > 2 &&
                                 runner.hunted.policy.level_of(Check::contiguity) == Level::error;
      if (layouts && (layouts_first || !program))
        search_layouts(runner, as_is, plan.function, hunt);
      if (program) search_causes(runner, as_is, plan.focus, hunt);
      if (layouts && !layouts_first && program) search_layouts(runner, as_is, plan.function, hunt);
    }
  } catch (const BudgetSpent&) {
    hunt.complete = false;
  }
  std::stable_sort(hunt.causes.begin(), hunt.causes.end(), [](const Cause& a, const Cause& b) {
    return std::tuple(a.source == Source::profiler_layout, !a.proved, a.source) <
           std::tuple(b.source == Source::profiler_layout, !b.proved, b.source);
  });
  report_failure(runner, report);
  hunt.runs = runner.trials().size();
  hunt.outcomes = runner.counts();
  std::set<std::string> needed;
  for (const auto* causes : {&hunt.causes, &hunt.library_effects}) {
    for (const Cause& cause : *causes) needed.insert(cause.profiles.begin(), cause.profiles.end());
  }
  runner.tidy(needed);
}

}  // namespace

HuntReport hunt_suite(const Suite& suite, const HuntPlan& plan, Executor& executor) {
  const auto start = std::chrono::steady_clock::now();
  ExpandedSuite expanded = expand_suite(suite, plan.selection.programs, executor);
  if (expanded.settings.empty()) expanded.settings = {{"baseline"}};
  const Plan selected(expanded, plan.selection);
  helper_path(preload_name);
  const Profiler profiler = find_profiler(suite.profiler, executor);
  SettingVerifier(profiler, executor).require_models({selected.settings().front()});
  require_tracer_for_pins(selected, profiler);
  const ResultsFolder results(plan.out);
  LibraryDebug library_debug =
      plan.whole_process ? LibraryDebug::everything : LibraryDebug::symbols;
  if (!plan.function.empty() || plan.focus.sources == Sources{Source::profiler_layout})
    library_debug = LibraryDebug::untouched;
  const HuntContext context{profiler,      executor,           results,
                            library_debug, plan.whole_process, plan.progress};
  HuntReport report{profiler.version, plan.whole_process, plan.function};
  auto left = static_cast<int64_t>(selected.cases().size());
  for (const PlannedCase& planned : selected.cases()) {
    if (std::optional<Finding> problem = planned.subject->problem) {
      planned.subject->sign(*problem);
      report.findings.push_back(*problem);
    }
    if (!planned.subject->can_run()) continue;
    Budget budget{plan.runs};
    const auto now = std::chrono::steady_clock::now();
    if (plan.time) budget.deadline = now + (start + *plan.time - now) / left--;
    TrialRunner runner(context,
                       HuntedProgram(planned, selected.settings(), !profiler.tracer.empty(),
                                     executor.symbolizer()),
                       budget);
    hunt_program(runner, plan, report);
  }
  const auto was_hunted = [](const ProgramHunt& hunt) {
    return !is_among(skipped_notice, hunt.notices);
  };
  if (report.findings.empty() &&
      std::none_of(report.programs.begin(), report.programs.end(), was_hunted))
    report.findings.push_back(
        {.message = "All was skipped, so nothing was hunted.", .waivable = false});
  results.write_report(plan.finish(report));
  return report;
}

}  // namespace samegrind
