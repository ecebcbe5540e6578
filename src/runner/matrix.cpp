#include "runner/matrix.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/error.h"
#include "base/phrases.h"
#include "checks/setting.h"
#include "process/interrupt.h"
#include "report/json.h"
#include "runner/graph.h"
#include "runner/provenance.h"
#include "runner/resume.h"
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

SettingsRecord judge_settings(const Plan& plan, SettingVerifier& verifier) {
  SettingsRecord record;
  const Policy& policy = setting_policy(plan);
  if (policy.level_of(Check::setting) == Level::off) return record;
  for (Verified& verified : verifier.verify(plan.settings_of_shard())) {
    append(record.findings, with_levels(check_setting(verified.summary, verified.failure), policy));
    record.settings.push_back(std::move(verified.summary));
  }
  return record;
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

/// All that is found out before the first run.
struct Preparation {
  Profiler profiler;
  Heading heading;
  SettingsRecord settings;
  std::optional<Probe> cpu;
};

class MatrixRun {
 public:
  /// Wrong input comes to light before anything runs, as far as it can be known by then.
  MatrixRun(Suite suite, const MatrixOptions& options)
      : options_(options),
        record_{std::move(suite), options.selection, options.invocation},
        gate_(read_goldens(record_.suite, options.selection, record_.orphans)) {
    if (!record_.suite.settings.empty()) plan_.emplace(record_.suite, options.selection);
  }

  Report run() {
    Preparation prepared;
    try {
      prepare(prepared);
    } catch (const Error&) {
      if (interrupt_signal() == 0) throw;
      return nothing_done(prepared.profiler);
    }
    return profile(plan_.value(), prepared);
  }

 private:
  void prepare(Preparation& prepared) {
    Suite& suite = record_.suite;
    prepared.profiler = find_profiler(suite.profiler, supervisor_);
    SettingVerifier verifier(prepared.profiler, supervisor_, symbolizer_);
    options_.progress("probing CPU settings");
    if (!plan_) {
      suite.settings = verifier.automatic();
      if (options_.selection.shard) throw shard_needs_settings(suite.settings);
      plan_.emplace(suite, options_.selection);
    }
    prepared.heading.shard = options_.selection.shard;
    prepared.heading.provenance = provenance_of(suite.folder, prepared.profiler, supervisor_);
    prepared.heading.plan = identity_of(*plan_, options_.selection, gate_.files());
    prepared.settings = judge_settings(*plan_, verifier);
    if (gate_.needs_cpu() && plan_->runs_of_shard() > 0) prepared.cpu = verifier.baseline();
  }

  [[nodiscard]] ResultsFolder open_results() const {
    return ResultsFolder(options_.out, options_.resume ? ResultsFolder::Earlier::resume
                                                       : ResultsFolder::Earlier::remove);
  }

  /// An earlier attempt's journal stays as it is.
  Report nothing_done(const Profiler& profiler) {
    Report report{.complete = false};
    Matrix& matrix = report.matrix.emplace();
    matrix.profiler = profiler.version.empty() ? record_.suite.profiler : profiler.version;
    matrix.repeats = record_.suite.repeats;
    for (const PlannedProgram& planned : select_programs(record_.suite, options_.selection))
      matrix.programs.push_back(planned.program->name);
    for (const Setting& setting : plan_ ? plan_->settings() : record_.suite.settings)
      matrix.settings.push_back(unprobed(setting));
    open_results().write_report(json_of(report));
    return report;
  }

  JournalContent resume(const Workshop& workshop, Provenance& provenance) const {
    JournalContent stored = salvage_journal(workshop.results.path_of(results_file::journal));
    const std::set<std::string> failed = failing_programs(stored);
    std::set<std::string> lost;
    for (const PlannedProgram& planned : workshop.plan.programs()) {
      if (failed.contains(planned.program->name)) lost.insert(planned.program->name);
    }
    JournalContent kept = take_over(workshop, std::move(stored));
    for (const std::string& name : failing_programs(kept)) lost.erase(name);
    const size_t planned = workshop.plan.runs_of_shard();
    options_.remark(fmt::format(
        "resuming: {} of {} kept{}", with_commas(kept.runs.size()), count_of(planned, "run"),
        lost.empty() ? ""
                     : "; what had failed in " + list_of({lost.begin(), lost.end()}, 5) +
                           " is judged anew"));
    // With nothing left to run, these are the same runs again.
    if (kept.heading && kept.runs.size() == planned)
      provenance.started = kept.heading->provenance.started;
    return kept;
  }

  Report profile(const Plan& plan, Preparation& prepared) {
    const ResultsFolder results = open_results();
    const std::string journal_path = results.path_of(results_file::journal);
    RunIdentity identity(plan, prepared.profiler);
    const Workshop workshop{plan, prepared.profiler, results, symbolizer_, &identity};
    Provenance& provenance = prepared.heading.provenance;
    JournalContent earlier = options_.resume ? resume(workshop, provenance) : JournalContent();
    Journal journal(journal_path, prepared.heading, record_, prepared.settings, earlier);

    options_.progress(fmt::format("[0/{}] profiling", plan.runs_of_shard()));
    const auto observe = [&](size_t finished, const RunSummary& run) {
      options_.progress(
          fmt::format("[{}/{}] {}, {}", finished, plan.runs_of_shard(), run.program, run.setting));
    };
    MatrixOutcome outcome = run_graph({workshop, gate_, prepared.cpu ? &*prepared.cpu : nullptr,
                                       supervisor_, journal, earlier, options_.jobs, observe});
    return conclude(plan, record_, std::move(outcome), std::move(prepared.settings), provenance,
                    results)
        .report;
  }

  const MatrixOptions& options_;
  PlanRecord record_;
  GoldenGate gate_;
  std::optional<Plan> plan_;
  Supervisor supervisor_{options_.jobs};
  Symbolizer symbolizer_;
};

}  // namespace

Report run_matrix(Suite suite, const MatrixOptions& options) {
  return MatrixRun(std::move(suite), options).run();
}

}  // namespace samegrind
