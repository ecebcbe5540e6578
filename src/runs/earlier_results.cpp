#include "runs/earlier_results.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/error.h"
#include "base/files.h"
#include "engine/breakdown.h"
#include "engine/collect.h"
#include "engine/own_code.h"
#include "engine/parts.h"
#include "model/function_names.h"
#include "runs/cost_recorder.h"
#include "runs/results/breakdowns.h"
#include "runs/results/summary.h"

namespace samegrind {

namespace {

void add_costs(const Suite& suite, const Program& program, Sample& run,
               const std::string& scratch) {
  const auto is_kept = [&](const std::string& profile) {
    return is_file(join_path(run.root, profile));
  };
  if (!run.is_usable() || !run.costs.at(0).metrics.empty() || run.profiles.empty() ||
      !std::ranges::all_of(run.profiles, is_kept))
    return;
  const std::vector<Profile> profiles = stored_profiles(run);
  const OwnCode own = own_code_among(objects_in(profiles), "", program.own, is_executable_name);
  run.root = scratch;
  run.costs.clear();
  each_measurement(
      Case(program), profiles, [&](const std::string& name, std::span<const Profile> parts) {
        const MeasuredCosts costs =
            measure_costs({parts, own, metrics_recorded_for(program.all_limits(program.limits)),
                           project_root(suite)});
        run.costs.push_back({name, costs.metrics, store_breakdown(scratch, costs.breakdown)});
      });
}

CellTotals stored_totals(const Samples& repeats) {
  CellTotals totals = totals_of(repeats);
  if (!totals.costs.at(0).metrics.empty()) return totals;
  // The first release stored only a sum that includes the loader's work.
  std::vector<uint64_t> sums;
  for (const Sample* run : repeats) sums.push_back(run->instructions);
  totals.costs[0].metrics = {{instructions_metric, median_of(sums)}};
  totals.includes_loader = true;
  return totals;
}

}  // namespace

Finding failure_in_baseline(const std::string& name, const CaseId& id, const Finding& cause) {
  Finding failure{.message = fmt::format(
                      "The program failed in {}, so there is nothing to compare with.", name),
                  .details = cause.details,
                  .advice =
                      "Choose another baseline. If this change is what fixes the program, give "
                      "--check regression=warn."};
  failure.details.insert(failure.details.begin(), cause.message);
  // Mending a test is no reason to fail.
  if (id.is_test()) {
    failure.message = fmt::format("The case failed in {}, so its totals were not compared.", name);
    failure.advice = "It will be compared once it passes in the baseline.";
    failure.advisory = true;
  }
  return failure;
}

Baseline baseline_in_folder(const std::string& folder, const Suite& suite,
                            const std::string& scratch) {
  Results results;
  try {
    results = results_in(folder);
  } catch (const Error& error) {
    throw input_error(std::string("--baseline: ") + error.what());
  }
  if (!results.report.complete)
    throw input_error(
        fmt::format("--baseline: {} is incomplete; `samegrind run --resume` finishes it", folder));
  Baseline baseline{.name = folder,
                    .has_old_counts = results.provenance.counting < counting_version};
  Matrix& matrix = results.report.matrix.value();
  std::map<std::string, Samples> usable;
  std::map<std::string, CaseId> ids;
  for (Sample& run : matrix.runs) {
    const auto program = std::ranges::find(suite.programs, run.key_of_case(), &Program::name);
    if (program != suite.programs.end()) add_costs(suite, *program, run, scratch);
    if (!run.is_skipped()) ids[run.key_of_case()] = run.case_id;
    if (run.is_usable()) usable[run.key_of_case()].push_back(&run);
  }
  for (const auto& [key, id] : ids) {
    CaseBaseline& earlier = baseline.cases[key];
    for (const Samples& repeats : by_setting(usable[key]))
      earlier.cells[repeats[0]->setting] = stored_totals(repeats);
  }
  for (const NeedlessCell& cell : matrix.needless) {
    const std::string key = case_key(cell.program, cell.measurement);
    if (const CellTotals* twin = baseline.totals(key, cell.same_as))
      baseline.cases[key].cells[cell.setting] = *twin;
  }
  for (const Finding& finding : results.report.findings) {
    const std::string key = case_key(finding.program, finding.measurement);
    if (finding.check <= Check::format && ids.contains(key) && !baseline.cases[key].failure)
      baseline.cases[key].failure = failure_in_baseline(folder, ids[key], finding);
  }
  for (const std::string& program : matrix.programs)
    baseline.listed[program] = matrix.cases_of_program(program);
  return baseline;
}

std::string identity_of(const Baseline& baseline) {
  Hasher hasher;
  for (const auto& [key, earlier] : baseline.cases) {
    hasher.add(key);
    for (const auto& [setting, totals] : earlier.cells) {
      hasher.add(setting);
      for (const MeasuredCost& cost : totals.costs) {
        for (const auto& [metric, value] : cost.metrics)
          hasher.add(fmt::format("{} {} {}", cost.name, metric, value));
      }
    }
  }
  return "#" + to_hex(hasher.finish(), 32);
}

}  // namespace samegrind
