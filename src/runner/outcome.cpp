#include "runner/outcome.h"

#include <algorithm>

#include "base/files.h"
#include "checks/waivers.h"
#include "report/json.h"
#include "runner/provenance.h"
#include "runner/settings.h"
#include "store/summary.h"

namespace samegrind {
namespace {

void add_settings(const Plan& plan, SettingsRecord record, Report& report) {
  std::map<std::string, SettingSummary> probed;
  for (SettingSummary& summary : record.settings) probed.emplace(summary.setting.name, summary);
  for (const Setting& setting : plan.settings()) {
    const auto it = probed.find(setting.name);
    report.matrix->settings.push_back(it != probed.end() ? it->second : unprobed(setting));
    for (const Finding& finding : record.findings) {
      if (finding.setting == setting.name) report.findings.push_back(finding);
    }
  }
}

void add_program(const Plan& plan, size_t index, MatrixOutcome& outcome, Results& results) {
  const PlannedProgram& planned = plan.programs()[index];
  const Program& program = *planned.program;
  ProgramResult& result = outcome.programs[index];
  Report& report = results.report;
  Findings findings;
  std::set<std::string> kept;
  size_t position = 0;
  for (RunResult& run : outcome.runs_of(plan, index)) {
    if (run.files.empty()) run.summary.profiles.clear();
    kept.insert(run.summary.profiles.begin(), run.summary.profiles.end());
    if (!run.summary.program.empty()) report.matrix->runs.push_back(run.summary);
    append(findings, std::move(run.findings));
    if (++position % plan.repeats() == 0)
      append(findings, std::move(result.cells[position / plan.repeats() - 1]));
  }
  append(findings, std::move(result.comparison));
  append(findings, std::move(result.golden));
  for (Finding& finding : findings) {
    finding.program = program.name;
    if (!kept.contains(finding.profile)) finding.profile.clear();
  }
  append(report.findings, std::move(findings));
  report.matrix->programs.push_back(program.name);

  if (program.golden && plan.suite().golden_dir.empty())
    result.notices.emplace_back("`golden` has no effect, because the suite has no golden_dir");
  if (plan.spans_shards(index))
    result.notices.emplace_back(
        "some settings are in other shards; `samegrind merge` compares them");
  for (const Strings* notices : {&result.facts.notices, &result.notices}) {
    for (const std::string& notice : *notices) report.notices.push_back({program.name, notice});
  }
  if (!result.updated.empty()) report.updated.push_back(result.updated);

  ProgramSummary& summary = results.programs[program.name] = {result.facts.compiler};
  for (const Check check : all_checks()) {
    const bool applies = check != Check::golden || planned.golden;
    summary.levels[std::string(name_of(check))] =
        applies ? planned.policy.level_of(check) : Level::off;
  }
}

void add_notices(const Plan& plan, const Strings& orphans, Report& report) {
  if (plan.repeats() == 1)
    report.notices.push_back({"", "with one repeat, determinism is not checked"});
  if (plan.settings().size() == 1 && plan.suite().settings.size() > 1)
    report.notices.push_back({"", "with one setting, cpu-invariance is not checked"});
  for (const std::string& path : orphans)
    report.notices.push_back({"", path + " is orphaned: no program of this suite uses it"});
}

/// Whatever the levels and the waivers are: a program that was never judged has not passed.
void require_usable_runs(Report& report) {
  std::map<std::string, bool> settled;
  for (const RunSummary& run : report.matrix->runs)
    settled[run.program] |= run.total_cost.has_value();
  for (const Finding& finding : report.findings) {
    if (finding.level == Level::error) settled[finding.program] = true;
  }
  for (const auto& [program, is_settled] : settled) {
    if (is_settled) continue;
    report.findings.push_back({.check = Check::run,
                               .message = "No run left a usable profile, so nothing was checked.",
                               .advice = "Raise `run` and `format` to `error` to see why.",
                               .waivable = false,
                               .program = program});
  }
}

/// Each command runs only the finding's cell, and the one that it was compared with.
void add_reproducers(const Invocation& invocation, Report& report) {
  for (Finding& finding : report.findings) {
    if (finding.fault == Fault::suite) continue;
    Invocation rerun = invocation.for_program(finding.program);
    rerun.add("--setting", finding.reference_setting);
    rerun.add("--setting", finding.setting);
    finding.reproduce = rerun.text();
  }
}

/// Not for a program whose mismatches are all waived: those are meant to stay.
std::string proposed_goldens(const Plan& plan, const MatrixOutcome& outcome, const Report& report) {
  std::set<std::string> open;
  for (const Finding& finding : report.findings) {
    if (finding.check == Check::golden && finding.level != Level::waived)
      open.insert(finding.program);
  }
  std::string patch;
  for (size_t i = 0; i < outcome.programs.size(); ++i) {
    if (open.contains(plan.programs()[i].program->name)) patch += outcome.programs[i].patch;
  }
  return patch;
}

void store(const Results& results, const MatrixOutcome& outcome, const std::string& patch,
           const ResultsFolder& folder) {
  Seal seal{results.report.complete};
  for (const RunResult& run : outcome.runs) {
    if (!run.files.empty()) seal.kept.push_back(run.summary.folder);
  }
  // This leaves no empty folders behind.
  if (seal.complete && seal.kept.size() < outcome.runs.size())
    folder.remove_runs_but({seal.kept.begin(), seal.kept.end()});
  if (!patch.empty()) write_file(folder.path_of(results_file::patch), patch);
  folder.write_report(json_of(results.report));
  for (const char* name : {results_file::journal, results_file::report}) {
    if (is_file(folder.path_of(name))) seal.files[name] = digest_of_file(folder.path_of(name));
  }
  write_summary(folder.path_of(results_file::summary), seal, results);
}

}  // namespace

MatrixOutcome::MatrixOutcome(const Plan& plan)
    : runs(plan.runs_of_shard()), programs(plan.programs().size()) {
  for (size_t i = 0; i < programs.size(); ++i) programs[i].cells.resize(plan.cells_of(i));
}

std::span<RunResult> MatrixOutcome::runs_of(const Plan& plan, size_t program) {
  return std::span(runs).subspan(plan.first_run_of(program) - plan.first_run(),
                                 plan.runs_of(program));
}

Results conclude(const Plan& plan, const PlanRecord& record, MatrixOutcome outcome,
                 SettingsRecord settings, const Provenance& provenance, const ResultsFolder& folder,
                 const std::function<void(Results&)>& adjust) {
  const Selection& selection = record.selection;
  Results results{.provenance = provenance, .suite = plan.suite().path};
  Report& report = results.report;
  Matrix& matrix = report.matrix.emplace();
  matrix.profiler = results.provenance.machine["profiler"];
  matrix.repeats = plan.repeats();
  matrix.shard = selection.shard ? selection.shard->name() : "";
  report.complete = outcome.finished_runs == plan.runs_of_shard();
  add_settings(plan, std::move(settings), report);
  for (size_t i = 0; i < plan.programs().size(); ++i) add_program(plan, i, outcome, results);
  add_notices(plan, record.orphans, report);
  apply_waivers(plan.suite(), {{selection.checks, plan.suite().checks}, selection.strict},
                day_of(time_now()), report);
  if (adjust) adjust(results);
  if (report.complete) require_usable_runs(report);
  add_reproducers(record.invocation, report);
  const std::string patch = proposed_goldens(plan, outcome, report);
  if (!patch.empty()) report.patch = results_file::patch;
  store(results, outcome, patch, folder);
  return results;
}

}  // namespace samegrind
