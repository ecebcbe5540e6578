#include "matrix/plan.h"

#include <fmt/format.h>

#include <algorithm>
#include <tuple>

#include "base/error.h"
#include "base/phrases.h"
#include "measure/libraries.h"
#include "valgrind/environment.h"
#include "valgrind/helpers.h"

namespace samegrind {
namespace {

template <typename Named>
std::vector<size_t> select(const std::vector<Named>& all, const Strings& patterns,
                           std::string_view kind) {
  Strings names;
  for (const Named& item : all) names.push_back(item.name);
  for (const std::string& pattern : patterns) {
    const auto matches = [&](const std::string& name) { return matches_glob(pattern, name); };
    if (std::any_of(names.begin(), names.end(), matches)) continue;
    throw input_error(fmt::format("--{0} {1} matches no {0}{2}", kind, in_quotes(pattern),
                                  suggestion(pattern, names)));
  }
  std::vector<size_t> indexes;
  for (size_t i = 0; i < names.size(); ++i) {
    const auto matches = [&](const std::string& pattern) {
      return matches_glob(pattern, names[i]);
    };
    if (patterns.empty() || std::any_of(patterns.begin(), patterns.end(), matches))
      indexes.push_back(i);
  }
  return indexes;
}

}  // namespace

std::vector<PlannedProgram> select_programs(const Suite& suite, const Selection& selection) {
  std::vector<PlannedProgram> programs;
  for (const size_t index : select(suite.programs, selection.programs, "program")) {
    const Program& program = suite.programs[index];
    if (!program.unusable.empty()) throw input_error(program.unusable);
    const Policy policy{{selection.checks, program.checks, suite.checks}, selection.strict};
    // A file of totals belongs to `regression`.
    const bool golden = !suite.golden_dir.empty() && (policy.is_on(Check::golden) ||
                                                      program.golden_level() == GoldenLevel::total);
    Limits limits =
        program.limits.empty() && !selection.baseline.empty() ? usual_limits() : program.limits;
    std::erase_if(limits, [&](const auto& entry) {
      return !entry.second.is_on() || !policy.is_on(Check::regression);
    });
    programs.push_back({&program, policy, golden, {}, index, limits});
  }
  return programs;
}

Plan::Plan(const Suite& suite, const Selection& selection)
    : suite_(suite),
      programs_(select_programs(suite, selection)),
      setting_indexes_(select(suite.settings, selection.settings, "setting")) {
  for (const size_t index : setting_indexes_) settings_.push_back(suite.settings[index]);
  if (size() > most_runs) {
    throw input_error(fmt::format("the plan has {} runs; the most is {}", with_commas(size()),
                                  with_commas(most_runs)));
  }
  std::tie(first_cell_, end_cell_) = cells_in(selection.shard.value_or(Shard{}));
  for (size_t i = 0; i < programs_.size(); ++i) {
    const Program& program = *programs_[i].program;
    if (cells_of(i) > 0)
      programs_[i].environments = environments(
          with_pins(variables_for(program), program.pins, program.for_totals), suite.settings);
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
  return ResultsFolder::run_folder(programs_[run.program].program->name,
                                   settings_[run.setting].name, run.repeat);
}

size_t Plan::layout_of(const PlannedRun& run) const {
  const size_t cells = suite_.programs.size() * suite_.settings.size();
  const size_t cell = programs_[run.program].index_in_suite * suite_.settings.size() +
                      setting_indexes_[run.setting];
  // A step of a whole round would give every repeat the same layout.
  const size_t step = cells % layout_count == 0 ? cells + 1 : cells;
  return (cell + run.repeat * step) % layout_count;
}

const Strings& Plan::environment_of(const PlannedRun& run) const {
  return programs_[run.program].environments[setting_indexes_[run.setting]];
}

RunDescription Plan::describe(const PlannedRun& run, const Profiler& profiler,
                              const ResultsFolder& results) const {
  RunDescription described(*programs_[run.program].program, profiler);
  described.setting = settings_[run.setting].name;
  described.repeat = run.repeat;
  described.environment = environment_of(run);
  described.root = results.path();
  described.folder = folder_of(run);
  described.layout = layout_of(run);
  described.compress = suite_.compress;
  results.make_run(described.folder);
  return described;
}

}  // namespace samegrind
