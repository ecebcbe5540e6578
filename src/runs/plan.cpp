#include "runs/plan.h"

#include <fmt/format.h>

#include <algorithm>
#include <tuple>

#include "base/error.h"
#include "base/keys.h"
#include "base/lists.h"
#include "base/phrases.h"
#include "engine/libraries.h"
#include "engine/valgrind/environment.h"
#include "engine/valgrind/helpers.h"
#include "suite/harness/harness.h"

namespace samegrind {
namespace {

std::vector<size_t> chosen_settings(const ExpandedSuite& suite, const Strings& patterns) {
  Strings names;
  for (const Setting& setting : suite.settings) names.push_back(setting.name);
  return chosen_names(names, patterns, "setting");
}

/// A program whose cases could not be found stays, since its problem is the better answer.
std::vector<size_t> chosen_cases(const ExpandedSuite& suite, const Selection& selection) {
  std::vector<size_t> indexes = chosen_programs(suite.cases, selection.programs);
  if (selection.measurements.empty()) return indexes;
  Strings names;
  bool all_known = true;
  for (const size_t index : indexes) {
    const Case& subject = suite.cases[index];
    if (!subject.id.name.empty()) names.push_back(subject.id.name);
    all_known = all_known && !(subject.problem && subject.id.name.empty());
  }
  if (names.empty() && all_known)
    throw input_error(
        "--measurement chooses among cases and regions, and no selected program has `cases` or "
        "`region`");
  std::erase_if(indexes, [&](size_t index) {
    const Case& subject = suite.cases[index];
    if (subject.id.name.empty()) return !subject.problem;
    return std::ranges::none_of(selection.measurements, [&](const std::string& pattern) {
      return subject.program->is_named(pattern, subject.id.name);
    });
  });
  for (const std::string& pattern : all_known ? selection.measurements : Strings()) {
    const auto is_it = [&](size_t index) {
      return suite.cases[index].program->is_named(pattern, suite.cases[index].id.name);
    };
    if (std::ranges::none_of(indexes, is_it)) chosen_names(names, {pattern}, "measurement");
  }
  return indexes;
}

Limits those_on(Limits limits, const Policy& policy) {
  std::erase_if(limits, [&](const auto& entry) {
    return !entry.second.is_on() || !policy.is_on(Check::regression);
  });
  return limits;
}

/// It must not depend on what is selected, since a fork's stack lies elsewhere than a start's.
bool may_fork(const PlannedCase& planned, bool is_gated) {
  const Program& program = *planned.program;
  const Case& subject = *planned.subject;
  // Forks share one layout of the profiler's heap, and a golden file may have a start's own costs.
  if (library_debug_for(planned.policy) == LibraryDebug::everything ||
      (planned.golden && program.golden_level() != GoldenLevel::total))
    return false;
  return !subject.id.is_region() && (subject.is_test() || (program.shares_executable && is_gated));
}

/// Numbers the suite's programs as it names them, whether they have been divided or not.
std::map<std::string, size_t> program_numbers(const ExpandedSuite& suite) {
  std::map<std::string, size_t> numbers;
  for (const Case& subject : suite.cases)
    numbers.try_emplace(subject.program->name, numbers.size());
  return numbers;
}

}  // namespace

Limits PlannedCase::limits_of(const std::string& measurement) const {
  return those_on(program->limits_of(measurement, usual_limits), policy);
}

std::vector<PlannedCase> select_cases(const ExpandedSuite& suite, const Selection& selection) {
  std::vector<PlannedCase> cases;
  const std::map<std::string, size_t> numbers = program_numbers(suite);
  for (const size_t index : chosen_cases(suite, selection)) {
    const Case& subject = suite.cases[index];
    const Program& program = *subject.program;

    const Policy policy{{selection.checks, program.checks, suite.written.checks}, selection.strict};
    // A file of totals belongs to `regression`.
    const bool golden =
        !suite.written.golden_dir.empty() &&
        (policy.is_on(Check::golden) || program.golden_level() == GoldenLevel::total);
    const Limits usual =
        program.limits.empty() && !selection.baseline.empty() ? usual_limits() : program.limits;
    const Limits limits = subject.id.name.empty() ? program.all_limits(usual)
                                                  : program.limits_of(subject.id.name, usual);
    cases.push_back({&subject,
                     &program,
                     policy,
                     golden,
                     {},
                     numbers.at(program.name),
                     those_on(limits, policy),
                     usual});
  }
  return cases;
}

bool needs_callgrind(const Suite& suite, const PlannedCase& planned) {
  const Program& program = *planned.program;
  if (program.engine != EngineName::automatic) return program.engine == EngineName::callgrind;
  const Strings& args = program.profiler_args;
  const bool needs_only_system_calls =
      args == Strings{"--collect-systime=yes"} &&
      args == profiler_args_for(program.all_limits(program.limits));
  return planned.policy.strict ||
         std::ranges::any_of(planned.policy.layers, names_profiler_check) ||
         suite.profiler != Suite().profiler || program.markers_required ||
         (!args.empty() && !needs_only_system_calls);
}

void require_tracer_for_pins(const Plan& plan, const Profiler& profiler) {
  for (const PlannedCase& planned : plan.cases()) {
    const Harness* harness = harness_named(planned.subject->id.source);
    if (harness != nullptr && harness->needs_counter &&
        (profiler.counter.empty() || profiler.tracer.empty()))
      throw machine_error(
          fmt::format("{}: the cases of {} need the counter and the tracer: {}\n`samegrind doctor` "
                      "shows what works here.",
                      planned.program->name, harness->title,
                      profiler.counter.empty() ? profiler.why_no_counter : profiler.why_no_tracer));
    if (profiler.tracer.empty() && planned.program->pins.has(Source::thread_schedule))
      throw machine_error(fmt::format(
          "{} needs `pin: [thread-schedule]`, which is not available here: {}\n`samegrind "
          "doctor` shows what works here.",
          planned.program->name, profiler.why_no_tracer));
  }
}

Plan::Plan(const ExpandedSuite& suite, const Selection& selection, const Profiler& profiler)
    : suite_(suite),
      cases_(select_cases(suite, selection)),
      setting_indexes_(chosen_settings(suite, selection.settings)),
      programs_in_suite_(program_numbers(suite).size()) {
  for (const size_t index : setting_indexes_) settings_.push_back(suite.settings[index]);
  if (const size_t runs = suite.settings_were_chosen ? cases_.size() * repeats() : size();
      runs > most_runs) {
    throw input_error(fmt::format("the plan has {} runs; the most is {}", with_commas(runs),
                                  with_commas(most_runs)));
  }
  std::tie(first_cell_, end_cell_) = cells_in(selection.shard.value_or(Shard{}));
  // Thousands of cases have the same.
  std::map<Variables, std::shared_ptr<const std::vector<Strings>>> known_environments;
  for (size_t i = 0; i < cases_.size(); ++i) {
    const Program& program = *cases_[i].program;
    const bool is_like_last =
        i > 0 && cases_[i - 1].program == &program &&
        cases_[i - 1].subject->id.source == cases_[i].subject->id.source &&
        has_choice(cases_[i - 1].subject->command) == has_choice(cases_[i].subject->command);
    cases_[i].traced_pins = is_like_last ? cases_[i - 1].traced_pins
                                         : traced_pins_of(program, !profiler.tracer.empty());
    // Totals that are not judged now may be the next baseline.
    const bool is_gated = !program.all_limits(cases_[i].usual_limits).empty() &&
                          (!cases_[i].golden || program.golden_level() == GoldenLevel::total);
    if ((is_gated || program.engine == EngineName::counter) && !profiler.counter.empty() &&
        !needs_callgrind(suite.written, cases_[i]))
      cases_[i].engine = EngineName::counter;
    // A golden file has no estimate of Callgrind's, and its simulation moves a count by a little.
    const Limit time = value_or_empty(program.all_limits(cases_[i].usual_limits), {time_metric});
    cases_[i].estimates_time =
        time.max || (time.growth && (cases_[i].engine == EngineName::counter || !cases_[i].golden ||
                                     !selection.baseline.empty()));
    cases_[i].may_fork = !profiler.tracer.empty() && may_fork(cases_[i], is_gated);
    if (cells_of(i) == 0) continue;
    if (is_like_last && (cases_[i].environments = cases_[i - 1].environments)) continue;
    const Variables variables =
        with_pins(variables_for(*cases_[i].subject), program.pins - cases_[i].traced_pins);
    auto& known = known_environments[variables];
    if (!known)
      known = std::make_shared<std::vector<Strings>>(environments(variables, suite.settings));
    cases_[i].environments = known;
  }
}

PlannedRun Plan::run(size_t index) const {
  const size_t cell = index / repeats();
  return {cell / settings_.size(), cell % settings_.size(),
          static_cast<unsigned>(index % repeats())};
}

std::pair<size_t, size_t> Plan::cells_in(const Shard& shard) const {
  const auto end_of = [&](size_t index) {
    return (cell_count() * index + shard.count - 1) / shard.count;
  };
  return {end_of(shard.index - 1), end_of(shard.index)};
}

size_t Plan::cells_of(size_t subject) const {
  const auto within = [&](size_t cell) { return std::clamp(cell, first_cell_, end_cell_); };
  return within((subject + 1) * settings_.size()) - within(subject * settings_.size());
}

size_t Plan::cell_of(const PlannedRun& run) const {
  return (first_run() + position_of(run) - first_run_of(run.subject)) / repeats();
}

size_t Plan::first_run_of(size_t subject) const {
  return std::clamp(subject * settings_.size(), first_cell_, end_cell_) * repeats();
}

std::vector<Setting> Plan::settings_of_shard() const {
  std::vector<Setting> used;
  for (size_t cell = first_cell_; cell < std::min(end_cell_, first_cell_ + settings_.size());
       ++cell)
    used.push_back(settings_[cell % settings_.size()]);
  return used;
}

std::string Plan::folder_of(const PlannedRun& run) const {
  return ResultsFolder::run_folder(cases_[run.subject].subject->key(), settings_[run.setting].name,
                                   run.repeat);
}

size_t Plan::layout_of(const PlannedRun& run) const {
  const std::string& name = cases_[run.subject].subject->id.name;
  const size_t shift = name.empty() ? 0 : digest_of(name).low % layout_count;
  const size_t cells = programs_in_suite_ * suite_.settings.size();
  const size_t cell =
      cases_[run.subject].index_in_suite * suite_.settings.size() + setting_indexes_[run.setting];
  // A step of a whole round would give every repeat the same layout.
  const size_t step = cells % layout_count == 0 ? cells + 1 : cells;
  return (shift + cell + run.repeat * step) % layout_count;
}

Strings Plan::environment_of(const PlannedRun& run) const {
  const Strings& usual = (*cases_[run.subject].environments)[setting_indexes_[run.setting]];
  return run.memory_layout == 0 ? usual : in_memory_layout(usual, run.memory_layout);
}

std::string Plan::label_of(const PlannedRun& run) const {
  return fmt::format("{}, {}, repeat {}", cases_[run.subject].subject->label(),
                     settings_[run.setting].name, run.repeat);
}

Job Plan::describe(const PlannedRun& run, const Profiler& profiler,
                   const ResultsFolder& results) const {
  const PlannedCase& planned = cases_[run.subject];
  const Setting& setting = settings_[run.setting];
  Job job(*planned.subject, profiler);
  job.engine = &engine_named(planned.engine);
  if (planned.estimates_time) job.profiler_args = profiler_args_for_time() + job.profiler_args;
  job.setting = setting.name;
  job.cpu = setting.cpu;
  job.hwcaps = setting.hwcaps;
  job.is_optional = setting.is_optional;
  job.traced_pins =
      planned.traced_pins | (run.further == Sampling::pinned ? pins_for_totals : Sources{});
  job.library_debug = library_debug_for(planned.policy);
  // The library moves what the loader costs, and a 32-bit program complains of it.
  job.preloads_fork = planned.program->golden_level() != GoldenLevel::process &&
                      (profiler.tracer.empty() || !planned.limits.empty());
  job.repeat = run.repeat;
  job.timeout = std::min(job.timeout, run.timeout);
  job.probe = run.probe;
  job.environment = environment_of(run);
  job.root = results.path();
  job.folder = folder_of(run);
  job.layout = layout_of(run);
  job.compress = suite().compress;
  results.make_run(job.folder);
  return job;
}

Sample Plan::stand_in(const PlannedRun& run, const ResultsFolder& results) const {
  const Case& subject = *cases_[run.subject].subject;
  const Setting& setting = settings_[run.setting];
  Sample sample{subject.program->name, setting.name, run.repeat, results.path(), folder_of(run)};
  sample.case_id = subject.id;
  sample.cpu = setting.cpu;
  sample.is_optional = setting.is_optional;
  sample.state = subject.skipped ? SampleState::skipped : SampleState::failed;
  if (setting.is_optional && (subject.can_run() || run.setting != 0))
    sample.state = SampleState::left_out;
  sample.inputs = std::make_shared<const RunInputs>();
  if (subject.problem && run.repeat == 0 && !sample.is_left_out())
    sample.findings = with_levels({*subject.problem}, cases_[run.subject].policy);
  for (Finding& finding : sample.findings) finding.setting = setting.name;
  return sample;
}

}  // namespace samegrind
