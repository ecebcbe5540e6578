#include "judge/matrix_judge.h"

#include <span>

#include "judge/checks/regression.h"
#include "judge/shard_runs.h"
#include "runs/identity.h"
#include "runs/layouts.h"

namespace samegrind {

MatrixJudge::MatrixJudge(Input input, JudgedMatrix& judged)
    : in_(input), judged_(judged), judged_cells_(in_.plan.cases().size()) {}

void MatrixJudge::add(const PlannedRun& planned, Sample run) {
  if (!record(planned, std::move(run))) return;
  const Plan& plan = in_.plan;
  const size_t subject = planned.subject;
  const CaseVerdict* earlier = in_.store.earlier_verdict(*plan.cases()[subject].subject);
  const size_t cell = plan.cell_of(planned);
  judged_.cases[subject].cells[cell] =
      earlier != nullptr ? earlier->cells.at(cell)
                         : judge_cell(plan.cases()[subject], judged_.repeats_of(plan, planned),
                                      in_.symbolizer.locator());
  if (++judged_cells_[subject] == plan.cells_of(subject)) judge_whole(subject, earlier);
}

bool MatrixJudge::record(const PlannedRun& planned, Sample run) {
  const Plan& plan = in_.plan;
  const std::lock_guard lock(mutex_);
  const size_t cell = plan.position_of(planned) / plan.repeats();
  const std::span<Sample> repeats = judged_.repeats_of(plan, planned);
  const Sample& added = repeats[planned.repeat] = std::move(run);
  if (plan.suite().keep != Keep::all) {
    if (const auto repeat =
            cells_[cell].duplicates.add(added, plan.cases()[planned.subject].policy))
      drop_files(repeats[*repeat], in_.store.results());
  }
  if (++cells_[cell].finished < plan.repeats()) return false;
  cells_.erase(cell);
  return true;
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
  for (const SampledCell& cell : cells)
    adopt_totals(verdict.cell_totals[plan.cell_of(cell.first)] = cell.totals,
                 judged_.repeats_of(plan, cell.first));
  const GoldenJudges& goldens = in_.goldens;
  const std::optional<Baseline> golden = golden_baseline(subject);
  verdict.regression = check_regression(
      {plan, planned, usable_among(runs), golden ? *golden : in_.baseline, verdict.facts.toolchain,
       in_.baseline.name.empty() && goldens[subject] && goldens[subject]->updates(),
       runs[0].is_skipped()});
  if (in_.baseline.is_built_here && outgrows_golden(subject))
    verdict.regression.findings.push_back(
        note("it is over its golden file too, so a plain `samegrind run` fails; if that is meant, "
             "run `samegrind run --update` and commit the result"));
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
  judged_.set_aside_left_out(plan, subject);
}

bool MatrixJudge::outgrows_golden(size_t subject) {
  const PlannedCase& planned = in_.plan.cases()[subject];
  const CaseVerdict& verdict = judged_.cases[subject];
  const auto has_grown = [](const Finding& finding) {
    return finding.growth && finding.growth->limit.grows_too_much(finding.growth->total);
  };
  if (std::ranges::none_of(verdict.regression.findings, has_grown) || !in_.goldens[subject] ||
      in_.goldens[subject]->updates() || planned.program->golden_level() != GoldenLevel::total)
    return false;
  const Baseline golden = in_.goldens[subject]->baseline(*planned.subject, verdict.facts.toolchain);
  const Samples runs = usable_among(judged_.runs_of(in_.plan, subject));
  return std::ranges::any_of(
      check_regression({in_.plan, planned, runs, golden, verdict.facts.toolchain}).findings,
      has_grown);
}

std::optional<Baseline> MatrixJudge::golden_baseline(size_t subject) const {
  const PlannedCase& planned = in_.plan.cases()[subject];
  if (!in_.baseline.name.empty() || !in_.goldens[subject] ||
      planned.program->golden_level() != GoldenLevel::total)
    return std::nullopt;
  return in_.goldens[subject]->baseline(*planned.subject, judged_.cases[subject].facts.toolchain);
}

}  // namespace samegrind
