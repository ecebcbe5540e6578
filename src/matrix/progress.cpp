#include "matrix/progress.h"

#include <mutex>
#include <span>

#include "base/keys.h"
#include "checks/levels.h"
#include "checks/regression.h"
#include "matrix/cost_recorder.h"
#include "matrix/coverage.h"
#include "matrix/identity.h"
#include "matrix/machine_facts.h"
#include "store/breakdowns.h"

namespace samegrind {

MatrixProgress::MatrixProgress(Input input, JudgedMatrix& judged)
    : in_(std::move(input)),
      judged_(judged),
      cells_(in_.plan.runs_of_shard() / in_.plan.repeats()),
      judged_cells_(in_.plan.programs().size()) {}

void MatrixProgress::add(size_t position, Measurement run) {
  if (!record(position, std::move(run))) return;
  const Plan& plan = in_.plan;
  const size_t program = plan.run(plan.first_run() + position).program;
  const PlannedProgram& planned = plan.programs()[program];
  const ProgramRecord* earlier = find_value(in_.earlier_verdicts, planned.program->id());
  const size_t cell = (plan.first_run() + position - plan.first_run_of(program)) / plan.repeats();
  judged_.programs[program].cells[cell] =
      earlier != nullptr
          ? earlier->verdict.cells.at(cell)
          : judge_cell(
                planned,
                judged_.runs_of(plan, program).subspan(cell * plan.repeats(), plan.repeats()),
                in_.symbolizer.locator());
  if (++judged_cells_[program] == plan.cells_of(program)) judge_whole(program, earlier);
}

bool MatrixProgress::record(size_t position, Measurement run) {
  const Plan& plan = in_.plan;
  const std::lock_guard lock(mutex_);
  const size_t cell = position / plan.repeats();
  const Measurement& added = judged_.runs[position] = std::move(run);
  if (plan.suite().keep != Keep::all) {
    const Policy& policy = plan.programs()[plan.run(plan.first_run() + position).program].policy;
    if (const std::optional<unsigned> repeat = cells_[cell].duplicates.add(added, policy))
      drop_files(judged_.runs[cell * plan.repeats() + *repeat], in_.results);
  }
  if (!added.left_out || !added.notices.empty()) in_.observe(++finished_, added);
  return ++cells_[cell].finished == plan.repeats();
}

void MatrixProgress::judge_whole(size_t program, const ProgramRecord* earlier) {
  const Plan& plan = in_.plan;
  const PlannedProgram& planned = plan.programs()[program];
  const std::span<Measurement> runs = judged_.runs_of(plan, program);
  const Measurements usable = usable_among(runs);
  ProgramVerdict& verdict = judged_.programs[program];
  Portion here{
      .machine = {.profiler = in_.profiler.version},
      .facts = facts_of(plan.suite(), planned, usable, in_.profiler, in_.cpu, in_.symbolizer),
      .runs = usable,
      .locate = in_.symbolizer.locator()};
  for (const std::string& notice : unjudged_objects_of(plan.suite(), *planned.program, usable))
    here.facts.notices.push_back(notice);
  judge_program(plan, in_.gates,
                {program, runs, {here}, earlier != nullptr ? &earlier->verdict : nullptr}, verdict);

  std::vector<SampledCell> cells = cells_to_sample_of(program);
  CellSampling missing;
  add_missing_in_base(program, missing);
  if (cells.empty() && missing.empty()) return finish(program);
  if (plan.suite().keep == Keep::none && !plan.spans_shards(program))
    drop_unwanted_files(Keep::none, runs, verdict, in_.results);
  const std::lock_guard lock(mutex_);
  waiting_[program] = std::move(cells);
}

std::vector<SampledCell> MatrixProgress::cells_to_sample_of(size_t program) {
  const Plan& plan = in_.plan;
  const PlannedProgram& planned = plan.programs()[program];
  if (!is_sampled(plan, planned)) return {};
  const std::optional<Baseline> golden = golden_baseline(program);
  const bool compares = !planned.limits.empty() && !(golden && in_.gates[program]->updates());
  const ProgramBaseline* base =
      find_value((golden ? *golden : in_.baseline).programs, planned.program->id());
  std::vector<SampledCell> cells;
  for (size_t first = 0; first < plan.runs_of(program); first += plan.repeats()) {
    SampledCell cell{&planned, plan.run(plan.first_run_of(program) + first),
                     judged_.runs_of(plan, program).subspan(first, plan.repeats())};
    const std::string& setting = cell.repeats[0].setting;
    for (const Measurement* run :
         compares&& base != nullptr ? usable_among(base->runs) : Measurements()) {
      if (run->setting != setting) continue;
      cell.baseline.push_back({.usable = true, .costs = run->costs});
      cell.other_side = run->sampling;
    }
    if (const Sampling* asked = find_value(in_.other_side, {planned.program->id(), setting}))
      cell.other_side = *asked;
    if (needs_samples(cell)) cells.push_back(std::move(cell));
  }
  return cells;
}

std::vector<SampledCell*> MatrixProgress::cells_to_sample() {
  std::vector<SampledCell*> all;
  for (auto& [program, cells] : waiting_) {
    for (SampledCell& cell : cells) all.push_back(&cell);
  }
  return all;
}

void MatrixProgress::add_missing_in_base(size_t program, CellSampling& missing) const {
  const PlannedProgram& planned = in_.plan.programs()[program];
  const ProgramBaseline* base = find_value(in_.baseline.programs, planned.program->id());
  if (in_.baseline.kind != Baseline::Kind::commit || base == nullptr || !base->failure.empty())
    return;
  for (const Measurement* run : usable_among(judged_.runs_of(in_.plan, program))) {
    const auto earlier =
        std::find_if(base->runs.begin(), base->runs.end(),
                     [&](const Measurement& other) { return other.setting == run->setting; });
    if (earlier == base->runs.end() ||
        (earlier->usable &&
         (earlier->sampling == Sampling::pinned) != (run->sampling == Sampling::pinned)))
      missing[{run->id(), run->setting}] = run->sampling;
  }
}

CellSampling MatrixProgress::missing_in_base() const {
  CellSampling missing;
  for (const auto& [program, cells] : waiting_) add_missing_in_base(program, missing);
  return missing;
}

void MatrixProgress::judge_waiting() {
  for (const auto& [program, cells] : waiting_) {
    for (const SampledCell& cell : cells) {
      for (Measurement& run : cell.repeats) in_.journal.add(run);
    }
    finish(program);
  }
}

void MatrixProgress::finish(size_t program) {
  const Plan& plan = in_.plan;
  const PlannedProgram& planned = plan.programs()[program];
  const std::span<Measurement> runs = judged_.runs_of(plan, program);
  ProgramVerdict& verdict = judged_.programs[program];
  verdict.regression = judge_totals(program);

  Measurements all;
  for (const Measurement& run : runs) all.push_back(&run);
  ProgramRecord record{planned.program->id(), key_of_runs(all), verdict};
  const GoldenGates& gates = in_.gates;
  const bool is_files_first =
      gates[program] && (program == 0 || gates[program] != gates[program - 1]);
  const bool has_totals = planned.program->golden_level() == GoldenLevel::total;
  if (is_files_first && (has_totals || plan.spans_shards(program)))
    record.goldens = gates[program]->files();
  if (plan.spans_shards(program) && planned.policy.is_on(Check::cpu_invariance))
    in_.journal.add(record.name, places_of(usable_among(runs), in_.symbolizer));
  in_.journal.add(record);
  // `merge` needs the files to explain a difference from another shard.
  if (!plan.spans_shards(program))
    drop_unwanted_files(plan.suite().keep, runs, verdict, in_.results);
}

std::optional<Baseline> MatrixProgress::golden_baseline(size_t program) const {
  const Program& declared = *in_.plan.programs()[program].program;
  if (in_.baseline.kind != Baseline::Kind::none || !in_.gates[program] ||
      declared.golden_level() != GoldenLevel::total)
    return std::nullopt;
  return in_.gates[program]->baseline(declared, judged_.programs[program].facts.toolchain);
}

TotalsVerdict MatrixProgress::judge_totals(size_t program) const {
  const PlannedProgram& planned = in_.plan.programs()[program];
  const GoldenGate* gate = in_.gates[program].get();
  const std::optional<Baseline> golden = golden_baseline(program);
  Strings settings;
  for (const Setting& setting : in_.plan.settings()) settings.push_back(setting.name);
  TotalsVerdict verdict = check_regression(
      {*planned.program, planned.limits,
       [&](const std::string& name) { return planned.limits_of(name); },
       usable_among(judged_.runs_of(in_.plan, program)), golden ? *golden : in_.baseline,
       judged_.programs[program].facts.toolchain, settings, in_.plan.suite().settings_were_chosen,
       in_.baseline.kind == Baseline::Kind::none && gate != nullptr && gate->updates(),
       project_root(in_.plan.suite()),
       [](const Measurement& run, const UnitCost& unit) {
         return stored_breakdown(run.root, unit.breakdown);
       }});
  verdict.findings = with_levels(std::move(verdict.findings), planned.policy);
  return verdict;
}

}  // namespace samegrind
