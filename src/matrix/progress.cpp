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
  verdict.regression = judge_totals(program, here);
  judge_program(plan, in_.gates,
                {program, runs, {here}, earlier != nullptr ? &earlier->verdict : nullptr}, verdict);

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
    in_.journal.add(record.name, places_of(usable, in_.symbolizer));
  in_.journal.add(record);
  // `merge` needs the files to explain a difference from another shard.
  if (!plan.spans_shards(program))
    drop_unwanted_files(plan.suite().keep, runs, verdict, in_.results);
}

TotalsVerdict MatrixProgress::judge_totals(size_t program, const Portion& here) const {
  const PlannedProgram& planned = in_.plan.programs()[program];
  const GoldenGate* gate = in_.gates[program].get();
  const bool uses_golden = in_.baseline.kind == Baseline::Kind::none && gate != nullptr &&
                           planned.program->golden_level() == GoldenLevel::total;
  const Baseline golden =
      uses_golden ? gate->baseline(*planned.program, here.facts.toolchain) : Baseline();
  Strings settings;
  for (const Setting& setting : in_.plan.settings()) settings.push_back(setting.name);
  TotalsVerdict verdict = check_regression(
      {*planned.program, planned.limits,
       [&](const std::string& name) { return planned.limits_of(name); }, here.runs,
       uses_golden ? golden : in_.baseline, here.facts.toolchain, settings,
       in_.plan.suite().settings_were_chosen,
       in_.baseline.kind == Baseline::Kind::none && gate != nullptr && gate->updates(),
       project_root(in_.plan.suite()),
       [](const Measurement& run, const UnitCost& unit) {
         return stored_breakdown(run.root, unit.breakdown);
       }});
  verdict.findings = with_levels(std::move(verdict.findings), planned.policy);
  return verdict;
}

}  // namespace samegrind
