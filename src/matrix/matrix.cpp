#include "matrix/matrix.h"

#include <fmt/format.h>
#include <tbb/parallel_for.h>
#include <units/expansion.h>

#include <algorithm>
#include <memory>
#include <set>

#include "base/error.h"
#include "base/phrases.h"
#include "checks/levels.h"
#include "checks/setting.h"
#include "golden/folder.h"
#include "matrix/cost_recorder.h"
#include "matrix/gone.h"
#include "matrix/identity.h"
#include "matrix/progress.h"
#include "matrix/provenance.h"
#include "matrix/resume.h"
#include "matrix/run_checks.h"
#include "matrix/total_files.h"
#include "measure/settings.h"
#include "process/interrupt.h"

namespace samegrind {
namespace {

/// `orphans` gets the files that no program uses.
GoldenGates read_goldens(const Suite& suite, const Selection& selection, Strings& orphans) {
  const std::vector<PlannedProgram> programs = select_programs(suite, selection);
  if (selection.update &&
      std::none_of(programs.begin(), programs.end(), std::mem_fn(&PlannedProgram::golden))) {
    throw input_error(suite.golden_dir.empty()
                          ? "--update needs a suite with a golden_dir; `samegrind init` writes one"
                          : "--update has nothing to record: the golden check is off");
  }
  if (suite.golden_dir.empty()) return GoldenGates(programs.size());

  const GoldenFolder folder(suite.golden_dir);
  orphans = folder.orphans(suite.programs);
  return golden_gates(suite, programs, selection.update,
                      [&](size_t i) { return folder.read(programs[i].program->golden_name()); });
}

/// Costs in a golden file depend on the processor that the profiler presents.
bool records_costs(const PlannedProgram& planned) {
  return planned.golden && planned.program->golden_level() >= GoldenLevel::cost;
}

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
  record.settings = verifier.verify(plan.settings_of_shard());
  for (const SettingSummary& summary : record.settings)
    append(record.findings, with_levels(check_setting(summary), policy));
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
  Baseline baseline;
};

class MatrixRun {
 public:
  MatrixRun(Suite suite, const MatrixOptions& options, Executor& executor)
      : options_(options),
        executor_(executor),
        record_{std::move(suite), options.selection, options.invocation} {}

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
  /// Wrong input comes to light before anything is profiled, as far as it can be known by then.
  void prepare(Preparation& prepared) {
    Suite& suite = record_.suite;
    if (suite.discovery ||
        std::any_of(suite.programs.begin(), suite.programs.end(), std::mem_fn(&Program::has_units)))
      options_.progress("looking for tests, cases and regions");
    expand_suite(suite, options_.selection, executor_);
    gates_ = read_goldens(suite, options_.selection, record_.orphans);
    if (!suite.settings.empty()) plan_.emplace(suite, options_.selection);
    prepared.profiler = find_profiler(suite.profiler, executor_);
    SettingVerifier verifier(prepared.profiler, executor_);
    options_.progress("probing CPU settings");
    if (!plan_) {
      suite.settings = verifier.automatic();
      suite.settings_were_chosen = true;
      if (options_.selection.shard) throw shard_needs_settings(suite.settings);
      plan_.emplace(suite, options_.selection);
    }
    prepared.heading.shard = options_.selection.shard;
    prepared.heading.provenance = provenance_of(suite.folder, prepared.profiler, executor_);
    prepared.heading.plan = identity_of(*plan_, options_.selection, gates_);
    prepared.settings = judge_settings(*plan_, verifier);
    const std::vector<PlannedProgram>& programs = plan_->programs();
    if (std::any_of(programs.begin(), programs.end(), records_costs) && plan_->runs_of_shard() > 0)
      prepared.cpu = verifier.baseline();
    if (options_.baseline) prepared.baseline = options_.baseline(*plan_, prepared.profiler);
    const std::map<std::string, Strings> present = units_in(suite);
    record_gone(prepared.baseline, present, record_);
    for (size_t i = 0; i < gates_.size() && !options_.baseline; ++i) {
      if (!gates_[i] || gates_[i]->updates() || (i > 0 && gates_[i] == gates_[i - 1])) continue;
      record_gone(gates_[i]->listing(), present, record_);
    }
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
    const Strings& patterns = options_.selection.programs;
    for (const Program& program : record_.suite.programs) {
      const auto is_it = [&](const std::string& pattern) {
        return matches_glob(pattern, program.name);
      };
      if (!is_among(program.name, matrix.programs) &&
          (patterns.empty() || std::any_of(patterns.begin(), patterns.end(), is_it)))
        matrix.programs.push_back(program.name);
    }
    for (const Setting& setting : plan_ ? plan_->settings() : record_.suite.settings)
      matrix.settings.push_back(unprobed(setting));
    open_results().write_report(options_.json_of(report));
    return report;
  }

  JournalContent resume(const Plan& plan, RunIdentity& identity, const ResultsFolder& results,
                        Provenance& provenance) const {
    JournalContent stored = salvage_journal(results.path_of(results_file::journal));
    const std::set<std::string> failed = failing_programs(stored);
    std::set<std::string> lost;
    for (const PlannedProgram& planned : plan.programs()) {
      if (failed.contains(planned.program->id())) lost.insert(planned.program->id());
    }
    JournalContent kept = take_over(plan, identity, results, std::move(stored));
    for (const std::string& name : failing_programs(kept)) lost.erase(name);
    const size_t planned = plan.runs_of_shard();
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
    RunIdentity identity(plan, prepared.profiler, executor_);
    Provenance& provenance = prepared.heading.provenance;
    JournalContent earlier =
        options_.resume ? resume(plan, identity, results, provenance) : JournalContent();
    Journal journal(results.path_of(results_file::journal), prepared.heading, record_,
                    prepared.settings, earlier);

    options_.progress(fmt::format("[0/{}] profiling", plan.runs_of_shard()));
    const auto observe = [&](size_t finished, const Measurement& run) {
      options_.progress(
          fmt::format("[{}/{}] {}, {}", finished, plan.runs_of_shard(), run.label(), run.setting));
    };
    JudgedMatrix judged(plan);
    judged.settings = std::move(prepared.settings);
    judged.provenance = provenance;
    MatrixProgress progress(
        {plan, gates_, prepared.profiler, prepared.cpu ? &*prepared.cpu : nullptr,
         executor_.symbolizer(), results, journal, earlier.programs, observe, prepared.baseline},
        judged);
    const auto planned_at = [&](size_t position) { return plan.run(plan.first_run() + position); };

    const auto can_run = [&](size_t position) {
      return plan.programs()[planned_at(position).program].program->can_run();
    };
    tbb::parallel_for(size_t{0}, plan.runs_of_shard(), [&](size_t position) {
      if (!can_run(position)) {
        Measurement run = plan.stand_in(planned_at(position), results);
        journal.add(run);
        progress.add(position, std::move(run));
      }
      const auto kept = earlier.runs.find(plan.folder_of(planned_at(position)));
      if (kept != earlier.runs.end()) progress.add(position, std::move(kept->second));
    });
    const auto describe = [&](size_t position) -> std::optional<RunDescription> {
      if (!can_run(position) || earlier.runs.contains(plan.folder_of(planned_at(position))))
        return std::nullopt;
      return plan.describe(planned_at(position), prepared.profiler, results);
    };
    CostRecorder costs(record_.suite, provenance.machine, executor_.symbolizer());
    const auto use = [&](size_t position, Measurement run, const RunFiles& files) {
      const PlannedRun planned = planned_at(position);
      run.key = identity.key_of(planned);
      run.inputs =
          std::make_shared<const RunInputs>(identity.inputs_of(planned.program, files.objects));
      check_single_run(plan.programs()[planned.program], files, executor_.symbolizer(), run);
      if (run.usable) costs.record(*plan.programs()[planned.program].program, files, run);
      // A scheduler signals every process of a job, so a failure may be the interrupt's own work.
      if (interrupt_signal() != 0 && !run.usable) return;
      list_files(run);
      journal.add(run);
      progress.add(position, std::move(run));
    };
    executor_.measure({plan.runs_of_shard(), describe, use});
    judge_total_files(plan, gates_, judged);
    return conclude(plan, record_, std::move(judged), results, options_.json_of).report;
  }

  const MatrixOptions& options_;
  Executor& executor_;
  PlanRecord record_;
  GoldenGates gates_;
  std::optional<Plan> plan_;
};

}  // namespace

Report run_matrix(Suite suite, const MatrixOptions& options, Executor& executor) {
  return MatrixRun(std::move(suite), options, executor).run();
}

}  // namespace samegrind
