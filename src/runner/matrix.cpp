#include "runner/matrix.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/error.h"
#include "base/files.h"
#include "checks/setting.h"
#include "checks/waivers.h"
#include "runner/graph.h"
#include "runner/settings.h"

namespace samegrind {
namespace {

/// Settings belong to no one program, so the strictest of those selected decides.
const Policy& setting_policy(const Plan& plan) {
  const auto laxer = [](const PlannedProgram& a, const PlannedProgram& b) {
    return a.policy.level_of(Check::setting) < b.policy.level_of(Check::setting);
  };
  return std::max_element(plan.programs().begin(), plan.programs().end(), laxer)->policy;
}

std::vector<SettingSummary> judge_settings(const Plan& plan, SettingVerifier& verifier,
                                           Findings& findings) {
  std::vector<SettingSummary> summaries;
  const Policy& policy = setting_policy(plan);
  if (policy.level_of(Check::setting) == Level::off) {
    for (const Setting& setting : plan.settings()) summaries.push_back(unprobed(setting));
    return summaries;
  }
  for (Verified& verified : verifier.verify(plan.settings())) {
    append(findings, with_levels(check_setting(verified.summary, verified.failure), policy));
    summaries.push_back(std::move(verified.summary));
  }
  return summaries;
}

void add_program(const Plan& plan, size_t index, GraphOutcome& outcome, Matrix& matrix,
                 Report& report) {
  const Program& program = *plan.programs()[index].program;
  const size_t cells = plan.settings().size();
  Findings findings;
  for (size_t cell = index * cells; cell < (index + 1) * cells; ++cell) {
    for (RunResult& run : std::span(outcome.runs).subspan(cell * plan.repeats(), plan.repeats())) {
      if (!run.summary.program.empty()) matrix.runs.push_back(std::move(run.summary));
      append(findings, std::move(run.findings));
    }
    append(findings, std::move(outcome.cells[cell]));
  }
  ProgramResult& result = outcome.programs[index];
  append(findings, std::move(result.findings));
  // A misattributed address is so in every run that reaches it, which is worth saying once.
  std::set<std::pair<std::string, std::vector<uint64_t>>> said;
  std::erase_if(findings, [&](const Finding& finding) {
    return finding.check == Check::attribution &&
           !said.emplace(finding.message, finding.addresses).second;
  });
  for (Finding& finding : findings) finding.program = program.name;
  append(report.findings, std::move(findings));
  matrix.programs.push_back(program.name);
  if (program.golden && plan.suite().golden_dir.empty()) {
    result.notices.emplace_back("`golden` has no effect, because the suite has no golden_dir");
  }
  for (std::string& notice : result.notices)
    report.notices.push_back({program.name, std::move(notice)});
  if (!result.updated.empty()) report.updated.push_back(result.updated);
  if (plan.cells_of(index) == 0 || plan.cells_of(index) == cells) return;
  const Finding partial{.check = Check::cpu_invariance,
                        .fault = Fault::suite,
                        .message = "Only the settings in this shard are compared with each other.",
                        .advice = "Choose a number of shards that divides the number of programs.",
                        .advisory = true,
                        .program = program.name};
  append(report.findings, with_levels({partial}, plan.programs()[index].policy));
}

/// Whatever the levels and the waivers are: a program that was never judged has not passed.
void require_usable_runs(const Matrix& matrix, Report& report) {
  std::map<std::string, bool> settled;
  for (const RunSummary& run : matrix.runs) settled[run.program] |= run.total_cost.has_value();
  for (const Finding& finding : report.findings) {
    if (finding.level == Level::error) settled[finding.program] = true;
  }
  for (const auto& [program, is_settled] : settled) {
    if (is_settled) continue;
    report.findings.push_back({.check = Check::run,
                               .message = "No run left a usable profile, so nothing was checked.",
                               .advice = "Raise `run` and `format` to `error` to see why.",
                               .program = program});
  }
}

/// Not for a program whose mismatches are all waived: those are meant to stay.
void propose_goldens(const Plan& plan, const GraphOutcome& outcome, const ResultsFolder& results,
                     Report& report) {
  std::set<std::string> open;
  for (const Finding& finding : report.findings) {
    if (finding.check == Check::golden && finding.level != Level::waived)
      open.insert(finding.program);
  }
  std::string patch;
  for (size_t i = 0; i < outcome.programs.size(); ++i) {
    if (open.contains(plan.programs()[i].program->name)) patch += outcome.programs[i].patch;
  }
  if (patch.empty()) return;
  report.patch = ResultsFolder::patch_name;
  write_file(results.path_of(report.patch), patch);
}

/// In UTC.
std::string today() {
  const std::chrono::year_month_day day(
      std::chrono::floor<std::chrono::days>(std::chrono::system_clock::now()));
  return fmt::format("{:04}-{:02}-{:02}", static_cast<int>(day.year()),
                     static_cast<unsigned>(day.month()), static_cast<unsigned>(day.day()));
}

Error shard_needs_settings(const std::vector<Setting>& settings) {
  std::string message =
      "--shard needs the settings by name, since `auto` may differ between machines. Here it "
      "means:\nsettings:";
  for (const Setting& setting : settings) {
    message +=
        fmt::format("\n  {}: {{{}}}", setting.name,
                    setting.hwcaps.empty() ? "" : "hwcaps: [" + join(setting.hwcaps, ", ") + "]");
  }
  return input_error(message);
}

void add_notices(const Plan& plan, const GoldenGate& gate, Report& report) {
  if (plan.repeats() == 1)
    report.notices.push_back({"", "with one repeat, determinism is not checked"});
  if (plan.settings().size() == 1 && plan.suite().settings.size() > 1) {
    report.notices.push_back({"", "with one setting, cpu-invariance is not checked"});
  }
  for (const std::string& path : gate.orphans()) {
    report.notices.push_back({"", path + " is orphaned: no program of this suite uses it"});
  }
}

}  // namespace

Report run_matrix(Suite suite, const MatrixOptions& options) {
  // Wrong input comes to light before anything runs, as far as it can be known by then.
  GoldenGate gate(suite, select_programs(suite, options.selection), options.selection.update);
  std::optional<Plan> plan;
  if (!suite.settings.empty()) plan.emplace(suite, options.selection);

  Supervisor supervisor(options.jobs);
  Symbolizer symbolizer;
  const Profiler profiler = find_profiler(suite.profiler, supervisor);
  SettingVerifier verifier(profiler, supervisor, symbolizer);
  options.progress("probing CPU settings");
  if (!plan) {
    suite.settings = verifier.automatic();
    if (options.selection.shard) throw shard_needs_settings(suite.settings);
    plan.emplace(suite, options.selection);
  }
  const ResultsFolder results(options.out);
  Report report;
  Matrix& matrix =
      report.matrix.emplace(Matrix{.profiler = profiler.version, .repeats = plan->repeats()});
  if (const auto& shard = options.selection.shard)
    matrix.shard = fmt::format("{}/{}", shard->index, shard->count);
  matrix.settings = judge_settings(*plan, verifier, report.findings);
  if (gate.needs_cpu()) gate.set_cpu(verifier.baseline());

  options.progress(fmt::format("[0/{}] profiling", plan->runs_of_shard()));
  GraphOutcome outcome =
      run_graph({*plan, profiler, results, symbolizer}, gate, supervisor, options.jobs,
                [&](size_t finished, const RunSummary& run) {
                  options.progress(fmt::format("[{}/{}] {}, {}", finished, plan->runs_of_shard(),
                                               run.program, run.setting));
                });
  report.complete = outcome.finished_runs == plan->runs_of_shard();
  for (size_t i = 0; i < plan->programs().size(); ++i)
    add_program(*plan, i, outcome, matrix, report);
  add_notices(*plan, gate, report);
  apply_waivers(suite, {{options.selection.checks, suite.checks}, options.selection.strict},
                today(), report);
  if (report.complete) require_usable_runs(matrix, report);
  propose_goldens(*plan, outcome, results, report);
  results.write_report(options.finish(report));
  return report;
}

}  // namespace samegrind
