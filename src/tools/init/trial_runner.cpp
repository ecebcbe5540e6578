#include "tools/init/trial_runner.h"

#include "base/error.h"
#include "base/lists.h"
#include "suite/loader.h"

namespace samegrind {
namespace {

Suite suite_with_only(const Starter& starter) {
  Suite suite = parse_suite(starter_suite(starter), default_suite, {});
  if (starter.existing.empty()) return suite;
  suite.discovery.reset();
  suite.waivers.clear();
  std::erase_if(suite.programs, [&](const Program& other) { return other.name != starter.name; });
  return suite;
}

}  // namespace

Suite StarterRunner::suite_for(const Starter& trial, Seconds longest_run) {
  Suite suite = suite_with_only(trial);
  suite.golden_dir.clear();
  // A trial is about its repeats, and needs no further runs for its totals.
  suite.path.clear();
  const auto simplify = [&](Program& program) {
    program.timeout =
        std::min(program.timeout, std::chrono::ceil<std::chrono::milliseconds>(longest_run));
    program.limits.clear();
    program.engine = EngineName::counter;
  };
  std::ranges::for_each(suite.programs, simplify);
  if (suite.discovery) simplify(suite.discovery->defaults);
  return suite;
}

Report StarterRunner::run(const Starter& trial, unsigned repeats, const std::string& purpose,
                          const CaseFilter& is_wanted) {
  Suite suite = suite_for(trial, budget / 3);
  suite.repeats = repeats;
  return run(suite, false, purpose, is_wanted);
}

Report StarterRunner::record(const CaseFilter& is_wanted) {
  const Suite suite = suite_with_only(starter);
  if (suite.golden_dir.empty()) return run(starter, suite.repeats, "trying the suite", is_wanted);
  return run(suite, true, "recording the totals", is_wanted);
}

Report StarterRunner::run(const Suite& suite, bool records, const std::string& purpose,
                          const CaseFilter& is_wanted) {
  MatrixOptions options{
      .selection = {.checks = {{"profiler", Level::off}}, .update = records},
      .invocation = {{"samegrind", "run"}},
      .out = scratch.path() + (records ? "/record" : "/trial"),
      .resume = records,
      .bounds = {std::chrono::duration_cast<std::chrono::milliseconds>(budget / 3), is_wanted}};
  if (!records) options.selection.checks["regression"] = Level::off;
  options.listener.progress = [&](Progress step) {
    if (step.activity == "profiling") step.activity = purpose;
    progress(step);
  };
  Report report = run_matrix(suite, options, executor);
  if (!report.complete) throw machine_error("it was interrupted");
  return report;
}

Sources sources_to_pin(const Report& report) {
  Sources used;
  for (const Sample& run : report.matrix.value().runs) used = used | run.unpinned;
  return used & changing_sources;
}

StarterTrials try_starter(Starter& starter, std::chrono::milliseconds budget, Executor& executor,
                          const ShowProgress& progress) {
  StarterRunner runner(starter, budget, executor, progress);
  Report report = starter.has_many() ? try_tests(runner) : try_program(runner);
  if (report.verdict() == Verdict::pass && suite_with_only(starter).golden_dir.empty())
    runner.remarks.emplace_back(
        "The suite has no golden_dir, so no total was recorded. `samegrind run --against REF` "
        "gates the program.");
  return {starter.remarks + runner.remarks, std::move(report)};
}

}  // namespace samegrind
