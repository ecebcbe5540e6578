#include "matrix/plan.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <tuple>

#include "base/error.h"
#include "base/phrases.h"
#include "checks/levels.h"
#include "measure/libraries.h"
#include "valgrind/environment.h"
#include "valgrind/helpers.h"

namespace samegrind {
namespace {

std::vector<size_t> chosen_settings(const Suite& suite, const Strings& patterns) {
  Strings names;
  for (const Setting& setting : suite.settings) names.push_back(setting.name);
  return chosen_names(names, patterns, "setting");
}

/// A program whose units could not be found stays, since its problem is the better answer.
std::vector<size_t> chosen_units(const Suite& suite, const Selection& selection) {
  std::vector<size_t> indexes = chosen_programs(suite, selection.programs);
  if (selection.measurements.empty()) return indexes;
  Strings names;
  bool all_known = true;
  for (const size_t index : indexes) {
    const Program& program = suite.programs[index];
    if (!program.unit.name.empty()) names.push_back(program.unit.name);
    all_known = all_known && !(program.problem && program.unit.name.empty());
  }
  if (names.empty() && all_known)
    throw input_error(
        "--measurement chooses among cases and regions, and no selected program has `cases` or "
        "`region`");
  std::erase_if(indexes, [&](size_t index) {
    const Program& program = suite.programs[index];
    if (program.unit.name.empty()) return !program.problem;
    return std::none_of(
        selection.measurements.begin(), selection.measurements.end(),
        [&](const std::string& pattern) { return program.is_named(pattern, program.unit.name); });
  });
  for (const std::string& pattern : all_known ? selection.measurements : Strings()) {
    const auto is_it = [&](size_t index) {
      return suite.programs[index].is_named(pattern, suite.programs[index].unit.name);
    };
    if (std::none_of(indexes.begin(), indexes.end(), is_it))
      chosen_names(names, {pattern}, "measurement");
  }
  return indexes;
}

Limits those_on(Limits limits, const Policy& policy) {
  std::erase_if(limits, [&](const auto& entry) {
    return !entry.second.is_on() || !policy.is_on(Check::regression);
  });
  return limits;
}

/// Numbers the suite's programs as it names them, whether they have been divided or not.
std::map<std::string, size_t> program_numbers(const Suite& suite) {
  std::map<std::string, size_t> numbers;
  for (const Program& program : suite.programs) numbers.try_emplace(program.name, numbers.size());
  return numbers;
}

}  // namespace

Limits PlannedProgram::limits_of(const std::string& measurement) const {
  return those_on(program->limits_of(measurement, usual_limits), policy);
}

std::vector<PlannedProgram> select_programs(const Suite& suite, const Selection& selection) {
  std::vector<PlannedProgram> programs;
  const std::map<std::string, size_t> numbers = program_numbers(suite);
  for (const size_t index : chosen_units(suite, selection)) {
    const Program& program = suite.programs[index];

    const Policy policy{{selection.checks, program.checks, suite.checks}, selection.strict};
    // A file of totals belongs to `regression`.
    const bool golden = !suite.golden_dir.empty() && (policy.is_on(Check::golden) ||
                                                      program.golden_level() == GoldenLevel::total);
    const Limits usual =
        program.limits.empty() && !selection.baseline.empty() ? usual_limits() : program.limits;
    const Limits limits = program.unit.name.empty() ? program.all_limits(usual)
                                                    : program.limits_of(program.unit.name, usual);
    programs.push_back(
        {&program, policy, golden, {}, numbers.at(program.name), those_on(limits, policy), usual});
  }
  return programs;
}

void require_tracer_for_pins(const Plan& plan, const Profiler& profiler) {
  for (const PlannedProgram& planned : plan.programs()) {
    if (profiler.tracer.empty() && planned.program->pins.has(Source::thread_schedule))
      throw machine_error(fmt::format(
          "{} needs `pin: [thread-schedule]`, which is not available here: {}\n`samegrind "
          "doctor` shows what works here.",
          planned.program->name, profiler.why_no_tracer));
  }
}

Plan::Plan(const Suite& suite, const Selection& selection, bool has_tracer)
    : suite_(suite),
      programs_(select_programs(suite, selection)),
      setting_indexes_(chosen_settings(suite, selection.settings)),
      programs_in_suite_(program_numbers(suite).size()) {
  for (const size_t index : setting_indexes_) settings_.push_back(suite.settings[index]);
  if (size() > most_runs) {
    throw input_error(fmt::format("the plan has {} runs; the most is {}", with_commas(size()),
                                  with_commas(most_runs)));
  }
  std::tie(first_cell_, end_cell_) = cells_in(selection.shard.value_or(Shard{}));
  for (size_t i = 0; i < programs_.size(); ++i) {
    const Program& program = *programs_[i].program;
    programs_[i].traced_pins = traced_pins_of(program, has_tracer);
    if (cells_of(i) > 0)
      programs_[i].environments =
          environments(with_pins(variables_for(program), program.pins - programs_[i].traced_pins),
                       suite.settings);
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

size_t Plan::cells_of(size_t program) const {
  const auto within = [&](size_t cell) { return std::clamp(cell, first_cell_, end_cell_); };
  return within((program + 1) * settings_.size()) - within(program * settings_.size());
}

size_t Plan::first_run_of(size_t program) const {
  return std::clamp(program * settings_.size(), first_cell_, end_cell_) * repeats();
}

std::vector<Setting> Plan::settings_of_shard() const {
  std::vector<Setting> used;
  for (size_t cell = first_cell_; cell < std::min(end_cell_, first_cell_ + settings_.size());
       ++cell)
    used.push_back(settings_[cell % settings_.size()]);
  return used;
}

std::string Plan::folder_of(const PlannedRun& run) const {
  return ResultsFolder::run_folder(programs_[run.program].program->id(),
                                   settings_[run.setting].name, run.repeat);
}

size_t Plan::layout_of(const PlannedRun& run) const {
  const std::string& unit = programs_[run.program].program->unit.name;
  const size_t shift = unit.empty() ? 0 : digest_of(unit).low % layout_count;
  const size_t cells = programs_in_suite_ * suite_.settings.size();
  const size_t cell = programs_[run.program].index_in_suite * suite_.settings.size() +
                      setting_indexes_[run.setting];
  // A step of a whole round would give every repeat the same layout.
  const size_t step = cells % layout_count == 0 ? cells + 1 : cells;
  return (shift + cell + run.repeat * step) % layout_count;
}

const Strings& Plan::environment_of(const PlannedRun& run) const {
  return programs_[run.program].environments[setting_indexes_[run.setting]];
}

RunDescription Plan::describe(const PlannedRun& run, const Profiler& profiler,
                              const ResultsFolder& results) const {
  RunDescription described(*programs_[run.program].program, profiler);
  described.setting = settings_[run.setting].name;
  described.cpu = settings_[run.setting].cpu;
  described.hwcaps = settings_[run.setting].hwcaps;
  described.is_optional = settings_[run.setting].is_optional;
  described.traced_pins = programs_[run.program].traced_pins;
  described.library_debug = library_debug_for(programs_[run.program].policy);
  // The library moves what the loader costs, and a 32-bit program complains of it.
  described.preloads_fork = described.program->golden_level() != GoldenLevel::process &&
                            (profiler.tracer.empty() || !programs_[run.program].limits.empty());
  described.repeat = run.repeat;
  described.environment = environment_of(run);
  described.root = results.path();
  described.folder = folder_of(run);
  described.layout = layout_of(run);
  described.compress = suite_.compress;
  results.make_run(described.folder);
  return described;
}

Measurement Plan::stand_in(const PlannedRun& run, const ResultsFolder& results) const {
  const PlannedProgram& planned = programs_[run.program];
  const Program& program = *planned.program;
  Measurement measured{program.name, settings_[run.setting].name, run.repeat, results.path(),
                       folder_of(run)};
  measured.unit = program.unit;
  measured.cpu = settings_[run.setting].cpu;
  measured.is_optional = settings_[run.setting].is_optional;
  measured.left_out = measured.is_optional && (program.can_run() || run.setting != 0);
  measured.skipped = program.skipped;
  measured.inputs = std::make_shared<const RunInputs>();
  if (program.problem && run.repeat == 0 && !measured.left_out)
    measured.findings = with_levels({*program.problem}, planned.policy);
  for (Finding& finding : measured.findings) finding.setting = measured.setting;
  return measured;
}

}  // namespace samegrind
