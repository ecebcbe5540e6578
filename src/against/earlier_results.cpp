#include "against/earlier_results.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/error.h"
#include "base/files.h"
#include "matrix/cost_recorder.h"
#include "measure/breakdown.h"
#include "measure/collect.h"
#include "measure/own_code.h"
#include "measure/parts.h"
#include "model/function_names.h"
#include "store/breakdowns.h"
#include "store/summary.h"

namespace samegrind {

namespace {

void add_costs(const Suite& suite, const Program& program, Measurement& run,
               const std::string& scratch) {
  const auto is_kept = [&](const std::string& profile) {
    return is_file(join_path(run.root, profile));
  };
  if (!run.usable || !run.costs.at(0).metrics.empty() || run.profiles.empty() ||
      !std::all_of(run.profiles.begin(), run.profiles.end(), is_kept))
    return;
  const std::vector<Profile> profiles = stored_profiles(run);
  const OwnCode own = own_code_among(objects_in(profiles), "", program.own, is_executable_name);
  run.root = scratch;
  run.costs.clear();
  each_measurement(program, profiles, [&](const std::string& name, std::span<const Profile> parts) {
    const MeasuredCosts costs =
        measure_costs({parts, own, metrics_recorded_for(program.all_limits(program.limits)),
                       project_root(suite)});
    run.costs.push_back({name, costs.metrics, store_breakdown(scratch, costs.breakdown)});
  });
}

}  // namespace

Baseline baseline_of(Results results, Baseline::Kind kind, std::string name) {
  Baseline baseline{kind, std::move(name)};
  baseline.has_old_counts = results.provenance.counting < counting_version;
  Matrix& matrix = results.report.matrix.value();
  for (Measurement& run : matrix.runs) {
    if (!run.skipped) baseline.programs[run.id()].runs.push_back(std::move(run));
  }
  // A commit can be measured under those settings after all.
  for (const NeedlessCell& cell : matrix.needless) {
    if (kind == Baseline::Kind::commit) break;
    std::vector<Measurement>& runs = baseline.programs[unit_id(cell.program, cell.unit)].runs;
    for (size_t i = 0, count = runs.size(); i < count; ++i) {
      if (runs[i].setting == cell.same_as)
        runs.emplace_back(Measurement(runs[i])).setting = cell.setting;
    }
  }
  for (const Finding& finding : results.report.findings) {
    const std::string id = unit_id(finding.program, finding.measurement);
    if (finding.check > Check::format || !baseline.programs.contains(id)) continue;
    ProgramBaseline& program = baseline.programs[id];
    if (!program.failure.empty() || !usable_among(program.runs).empty()) continue;
    program.failure = fmt::format("The program failed in {}, so there is nothing to compare with.",
                                  baseline.name);
    program.details = finding.details;
    program.details.insert(program.details.begin(), finding.message);
    program.advice =
        "Choose another baseline. If this change is what fixes the program, give --check "
        "regression=warn.";
    if (kind == Baseline::Kind::commit)
      program.advice +=
          " A base has only the files that are committed, built, or named in `command`.";
  }
  for (const std::string& program : matrix.programs)
    baseline.listed[program] = matrix.units_of(program);
  return baseline;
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
  Baseline baseline = baseline_of(std::move(results), Baseline::Kind::results, folder);
  for (const Program& program : suite.programs) {
    if (!baseline.programs.contains(program.name)) continue;
    for (Measurement& run : baseline.programs[program.name].runs)
      add_costs(suite, program, run, scratch);
  }
  return baseline;
}

std::string identity_of(const Baseline& baseline) {
  Hasher hasher;
  for (const auto& [name, program] : baseline.programs) {
    hasher.add(name);
    for (const Measurement* run : usable_among(program.runs)) hasher.add(run->instructions);
  }
  return "#" + to_hex(hasher.finish(), 32);
}

}  // namespace samegrind
