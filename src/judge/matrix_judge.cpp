#include "judge/matrix_judge.h"

#include <span>

#include "judge/checks/regression.h"
#include "judge/shard_runs.h"
#include "runs/identity.h"
#include "runs/layouts.h"

namespace samegrind {

MatrixJudge::MatrixJudge(Input input, JudgedMatrix& judged)
    : in_(input),
      judged_(judged),
      cells_(in_.plan.runs_of_shard() / in_.plan.repeats()),
      judged_cells_(in_.plan.cases().size()) {}

void MatrixJudge::add(const PlannedRun& planned, Sample run) {
  if (!record(planned, std::move(run))) return;
  const Plan& plan = in_.plan;
  const size_t subject = planned.subject;
  const CaseVerdict* earlier = in_.store.earlier_verdict(*plan.cases()[subject].subject);
  const size_t cell =
      (plan.first_run() + plan.position_of(planned) - plan.first_run_of(subject)) / plan.repeats();
  judged_.cases[subject].cells[cell] =
      earlier != nullptr
          ? earlier->cells.at(cell)
          : judge_cell(
                plan.cases()[subject],
                judged_.runs_of(plan, subject).subspan(cell * plan.repeats(), plan.repeats()),
                in_.symbolizer.locator());
  if (++judged_cells_[subject] == plan.cells_of(subject)) judge_whole(subject, earlier);
}

bool MatrixJudge::record(const PlannedRun& planned, Sample run) {
  const Plan& plan = in_.plan;
  const std::lock_guard lock(mutex_);
  const size_t cell = plan.position_of(planned) / plan.repeats();
  const Sample& added = judged_.runs[plan.position_of(planned)] = std::move(run);
  if (plan.suite().keep != Keep::all) {
    if (const auto repeat =
            cells_[cell].duplicates.add(added, plan.cases()[planned.subject].policy))
      drop_files(judged_.runs[cell * plan.repeats() + *repeat], in_.store.results());
  }
  return ++cells_[cell].finished == plan.repeats();
}

void MatrixJudge::judge_whole(size_t subject, const CaseVerdict* earlier) {
  const Plan& plan = in_.plan;
  const std::span<Sample> runs = judged_.runs_of(plan, subject);
  const Samples usable = usable_among(runs);
  CaseVerdict& verdict = judged_.cases[subject];
  const ShardRuns here{.machine = {.profiler = in_.profiler.version},
                       .facts = facts_of(plan.expanded(), plan.cases()[subject], usable,
                                         in_.profiler, in_.cpu, in_.symbolizer),
                       .runs = usable,
                       .locate = in_.symbolizer.locator()};
  judge_case(plan, in_.goldens, {subject, runs, {here}, earlier}, verdict);

  std::vector<SampledCell> cells = cells_to_sample(subject);
  const auto waits = [&](const SampledCell& cell) {
    return cell.needs_further_runs() ||
           (in_.baseline.is_built_here && cell.baseline &&
            may_have_moved(plan.cases()[subject], *cell.baseline, cell.totals));
  };
  if (std::ranges::none_of(cells, waits)) return finish(subject, cells);
  if (plan.suite().keep == Keep::none && !plan.spans_shards(subject))
    drop_unwanted_files(Keep::none, runs, verdict, in_.store.results());
  const std::lock_guard lock(mutex_);
  waiting_[subject] = std::move(cells);
}

std::vector<SampledCell> MatrixJudge::cells_to_sample(size_t subject) {
  const Plan& plan = in_.plan;
  const PlannedCase& planned = plan.cases()[subject];
  const std::optional<Baseline> golden = golden_baseline(subject);
  const bool compares = !planned.limits.empty() && !(golden && in_.goldens[subject]->updates());
  std::vector<SampledCell> cells;
  for (size_t first = 0; is_sampled(plan, planned) && first < plan.runs_of(subject);
       first += plan.repeats()) {
    const Samples repeats =
        usable_among(judged_.runs_of(plan, subject).subspan(first, plan.repeats()));
    if (repeats.empty()) continue;
    SampledCell& cell =
        cells.emplace_back(SampledCell{plan.run(plan.first_run_of(subject) + first), repeats});
    cell.totals = totals_of(repeats);
    cell.totals.sampling = Sampling::repeats;
    if (compares)
      cell.hold_against(
          (golden ? *golden : in_.baseline).totals(planned.subject->key(), repeats[0]->setting));
  }
  return cells;
}

std::vector<SampledCell*> MatrixJudge::waiting_cells() {
  std::vector<SampledCell*> all;
  for (auto& [subject, cells] : waiting_) {
    for (SampledCell& cell : cells) all.push_back(&cell);
  }
  return all;
}

void MatrixJudge::judge_waiting() {
  for (const auto& [subject, cells] : std::exchange(waiting_, {})) finish(subject, cells);
}

void MatrixJudge::finish(size_t subject, const std::vector<SampledCell>& cells) {
  const Plan& plan = in_.plan;
  const PlannedCase& planned = plan.cases()[subject];
  const std::span<Sample> runs = judged_.runs_of(plan, subject);
  CaseVerdict& verdict = judged_.cases[subject];
  verdict.cell_totals.resize(plan.cells_of(subject));
  for (const SampledCell& cell : cells) {
    const size_t first =
        plan.first_run() + plan.position_of(cell.first) - plan.first_run_of(subject);
    adopt_totals(verdict.cell_totals[first / plan.repeats()] = cell.totals,
                 runs.subspan(first, plan.repeats()));
  }
  const GoldenJudges& goldens = in_.goldens;
  const std::optional<Baseline> golden = golden_baseline(subject);
  verdict.regression = check_regression(
      {plan, planned, usable_among(runs), golden ? *golden : in_.baseline, verdict.facts.toolchain,
       in_.baseline.name.empty() && goldens[subject] && goldens[subject]->updates(),
       runs[0].is_skipped()});
  verdict.regression.findings = with_levels(std::move(verdict.regression.findings), planned.policy);

  Samples all;
  for (const Sample& run : runs) all.push_back(&run);
  CaseRecord record{planned.subject->key(), key_of_runs(planned, all), verdict};
  const bool is_files_first =
      goldens[subject] && (subject == 0 || goldens[subject] != goldens[subject - 1]);
  const bool has_totals = planned.program->golden_level() == GoldenLevel::total;
  if (is_files_first && (has_totals || plan.spans_shards(subject)))
    record.goldens = goldens[subject]->files();
  if (plan.spans_shards(subject) && planned.policy.is_on(Check::cpu_invariance))
    in_.store.journal().add(record.name, places_of(usable_among(runs), in_.symbolizer));
  in_.store.journal().add(record);
  // `merge` needs the files to explain a difference from another shard.
  if (!plan.spans_shards(subject))
    drop_unwanted_files(plan.suite().keep, runs, verdict, in_.store.results());
}

std::optional<Baseline> MatrixJudge::golden_baseline(size_t subject) const {
  const PlannedCase& planned = in_.plan.cases()[subject];
  if (!in_.baseline.name.empty() || !in_.goldens[subject] ||
      planned.program->golden_level() != GoldenLevel::total)
    return std::nullopt;
  return in_.goldens[subject]->baseline(*planned.subject, judged_.cases[subject].facts.toolchain);
}

}  // namespace samegrind
