#include <algorithm>

#include "judge/case_judge.h"
#include "judge/conclusion.h"

namespace samegrind {

namespace {

/// Of the cases from `first` up to `end`.
void judge_total_file(const Plan& plan, const GoldenJudge& gate, size_t first, size_t end,
                      JudgedMatrix& judged) {
  Samples usable;
  Toolchain toolchain;
  Findings earlier;
  bool all_usable = true;
  bool is_partial = false;
  std::optional<size_t> first_here;
  std::set<std::pair<std::string, std::string>> needless;
  for (size_t i = first; i < end; ++i) {
    is_partial = is_partial || plan.cells_of(i) < plan.settings().size();
    if (plan.cells_of(i) == 0) continue;
    judged.set_aside_left_out(plan, i);
    const std::string& name = plan.cases()[i].subject->id.name;
    const std::span<const Sample> runs = judged.runs_of(plan, i);
    // It was interrupted.
    if (std::ranges::any_of(runs,
                            [](const Sample& run) { return run.state == SampleState::not_made; }))
      return;
    if (!first_here) first_here = i;
    Findings found =
        waived_findings_of(plan, i, judged.provenance.machine.profiler, runs, judged.cases[i]);
    // A case that is skipped, or known to fail, keeps no other from being recorded.
    const auto is_failed_run = [](const Finding& f) {
      return f.check <= Check::format && f.level == Level::error;
    };
    const Samples good = usable_among(runs);
    if ((!runs.empty() && runs[0].is_skipped()) ||
        (!name.empty() && good.empty() && std::ranges::none_of(found, is_failed_run)))
      continue;
    all_usable = all_usable && are_all_usable(runs);
    for (const JudgedMatrix::LeftOutCell& cell : judged.left_out[i]) {
      if (cell.is_needless) needless.emplace(name, plan.settings()[cell.setting].name);
    }
    usable.insert(usable.end(), good.begin(), good.end());
    append(earlier, std::move(found));
    const Toolchain& own = judged.cases[i].facts.toolchain;
    toolchain.complete_from(own);
    toolchain.compilers.insert(own.compilers.begin(), own.compilers.end());
  }
  if (!first_here || (usable.empty() && all_usable)) return;

  GoldenVerdict golden = gate.judge({usable, toolchain, earlier, all_usable, is_partial, needless});
  CaseVerdict& verdict = judged.cases[*first_here];
  verdict.shared = with_levels(std::move(golden.findings), plan.cases()[*first_here].policy);
  verdict.updated = golden.updated;
  verdict.patch = golden.patch;
}

}  // namespace

GoldenJudges golden_judges(const ExpandedSuite& suite, const std::vector<PlannedCase>& cases,
                           bool update,
                           const std::function<GoldenFiles(size_t subject)>& files_of) {
  GoldenJudges goldens(cases.size());
  for (size_t i = 0; i < cases.size(); ++i) {
    const Case& subject = *cases[i].subject;
    if (!cases[i].golden) continue;
    const bool shares =
        i > 0 && goldens[i - 1] && cases[i - 1].subject->golden_name() == subject.golden_name();
    goldens[i] = shares ? goldens[i - 1]
                        : std::make_shared<const GoldenJudge>(suite, subject, files_of(i), update);
  }
  return goldens;
}

void judge_total_files(const Plan& plan, const GoldenJudges& goldens, JudgedMatrix& judged) {
  for (size_t first = 0, end = 0; first < goldens.size(); first = end) {
    while (end < goldens.size() && goldens[end] == goldens[first]) ++end;
    if (goldens[first] && plan.cases()[first].program->golden_level() == GoldenLevel::total)
      judge_total_file(plan, *goldens[first], first, end, judged);
  }
}

}  // namespace samegrind
