#include "matrix/total_files.h"

#include <algorithm>

#include "checks/levels.h"
#include "matrix/judge.h"

namespace samegrind {

namespace {

/// Of the programs from `first` up to `end`.
void judge_total_file(const Plan& plan, const GoldenGate& gate, size_t first, size_t end,
                      JudgedMatrix& judged) {
  Measurements usable;
  Toolchain toolchain;
  Findings earlier;
  bool all_usable = true;
  bool is_partial = false;
  std::optional<size_t> speaker;
  std::set<std::pair<std::string, std::string>> needless;
  for (size_t i = first; i < end; ++i) {
    is_partial = is_partial || plan.cells_of(i) < plan.settings().size();
    if (plan.cells_of(i) == 0) continue;
    const std::span<const Measurement> runs = judged.runs_of(plan, i);
    // It was interrupted.
    if (std::any_of(runs.begin(), runs.end(),
                    [](const Measurement& run) { return run.program.empty(); }))
      return;
    if (!speaker) speaker = i;
    Findings found =
        waived_findings_of(plan, i, judged.provenance.machine.profiler, runs, judged.programs[i]);
    // A case that is skipped, or known to fail, keeps no other from being recorded.
    const auto is_failed_run = [](const Finding& f) {
      return f.check <= Check::format && f.level == Level::error;
    };
    const Measurements good = usable_among(runs);
    if (runs[0].skipped || (!runs[0].unit.name.empty() && good.empty() &&
                            std::none_of(found.begin(), found.end(), is_failed_run)))
      continue;
    all_usable = all_usable && are_all_usable(runs);
    needless.merge(needless_among(runs));
    usable.insert(usable.end(), good.begin(), good.end());
    append(earlier, std::move(found));
    const Toolchain& own = judged.programs[i].facts.toolchain;
    toolchain.complete_from(own);
    toolchain.compilers.insert(own.compilers.begin(), own.compilers.end());
  }
  if (!speaker || (usable.empty() && all_usable)) return;

  GoldenVerdict golden = gate.judge({usable, toolchain, earlier, all_usable, is_partial, needless});
  ProgramVerdict& verdict = judged.programs[*speaker];
  verdict.shared = with_levels(std::move(golden.findings), plan.programs()[*speaker].policy);
  verdict.notices.insert(verdict.notices.end(), golden.notices.begin(), golden.notices.end());
  verdict.updated = golden.updated;
  verdict.patch = golden.patch;
}

}  // namespace

GoldenGates golden_gates(const Suite& suite, const std::vector<PlannedProgram>& programs,
                         bool update, const std::function<GoldenFiles(size_t program)>& files_of) {
  GoldenGates gates(programs.size());
  for (size_t i = 0; i < programs.size(); ++i) {
    const Program& program = *programs[i].program;
    if (!programs[i].golden) continue;
    const bool shares =
        i > 0 && gates[i - 1] && programs[i - 1].program->golden_name() == program.golden_name();
    gates[i] = shares ? gates[i - 1]
                      : std::make_shared<const GoldenGate>(suite, program, files_of(i), update);
  }
  return gates;
}

void judge_total_files(const Plan& plan, const GoldenGates& gates, JudgedMatrix& judged) {
  for (size_t first = 0, end = 0; first < gates.size(); first = end) {
    while (end < gates.size() && gates[end] == gates[first]) ++end;
    if (gates[first] && plan.programs()[first].program->golden_level() == GoldenLevel::total)
      judge_total_file(plan, *gates[first], first, end, judged);
  }
}

}  // namespace samegrind
