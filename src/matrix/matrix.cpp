#include "matrix/matrix.h"

#include <fmt/format.h>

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
#include "matrix/profiling.h"
#include "matrix/progress.h"
#include "matrix/provenance.h"
#include "matrix/resume.h"
#include "matrix/total_files.h"
#include "measure/settings.h"
#include "process/interrupt.h"
#include "suite/cpu_features.h"
#include "units/expansion.h"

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
  // The optional ones are only probed if a program needs them.
  std::vector<Setting> settings = plan.settings_of_shard();
  std::erase_if(settings, std::mem_fn(&Setting::is_optional));
  record.settings = verifier.verify(settings);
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
        fmt::format("\n  {}: {{{}}}{}", setting.name, keys_of(setting),
                    setting.is_optional ? "  # only where a program asks the processor" : "");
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
    SettingVerifier& verifier = verifier_.emplace(prepared.profiler, executor_);
    options_.progress("probing CPU settings");
    if (!plan_) {
      suite.settings = verifier.automatic();
      for (const Setting& model : model_settings()) suite.settings.push_back(model);
      suite.settings_were_chosen = true;
      if (options_.selection.shard) throw shard_needs_settings(suite.settings);
    }
    plan_.emplace(suite, options_.selection, !prepared.profiler.tracer.empty());
    verifier.require_models(plan_->settings_of_shard());
    require_tracer_for_pins(*plan_, prepared.profiler);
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
    for (const std::string& notice : prepared.baseline.notices)
      record_.gone.push_back({"", notice});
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
    for (const Setting& setting : plan_ ? plan_->settings() : record_.suite.settings) {
      if (!setting.is_optional) matrix.settings.push_back(unprobed(setting));
    }
    open_results().write_report(options_.json_of(report));
    return report;
  }

  JournalContent resume(const Plan& plan, RunIdentity& identity, const ResultsFolder& results,
                        Provenance& provenance) const {
    JournalContent stored =
        salvage_journal(results.path_of(results_file::journal), plan.suite().secrets);
    const std::set<std::string> failed = failing_programs(stored);
    std::set<std::string> lost;
    for (const PlannedProgram& planned : plan.programs()) {
      if (failed.contains(planned.program->id())) lost.insert(planned.program->id());
    }
    JournalContent kept = take_over(plan, identity, results, std::move(stored));
    for (const std::string& name : failing_programs(kept)) lost.erase(name);
    const size_t planned = plan.runs_of_shard();
    OptionalRuns optional(plan, options_.selection, verifier_.value());
    size_t made = 0;
    for (OptionalRuns::Wave wave; !(wave = optional.next_wave()).runs.empty();) {
      for (const size_t position : wave.runs) {
        const Measurement* run =
            find_value(kept.runs, plan.folder_of(plan.run(plan.first_run() + position)));
        if (run == nullptr || (run->left_out && run->notices.empty())) continue;
        optional.note(position, *run);
        ++made;
      }
    }
    options_.remark(fmt::format(
        "resuming: {} of {} kept{}", with_commas(made), count_of(optional.runs_to_make(), "run"),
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

    OptionalRuns optional(plan, options_.selection, verifier_.value());
    options_.progress(fmt::format("[0/{}] profiling", optional.runs_to_make()));
    const auto observe = [&](size_t finished, const Measurement& run) {
      options_.progress(fmt::format("[{}/{}] {}, {}", finished, optional.runs_to_make(),
                                    run.label(), run.setting));
    };
    JudgedMatrix judged(plan);
    judged.settings = std::move(prepared.settings);
    judged.provenance = provenance;
    MatrixProgress progress(
        {plan, gates_, prepared.profiler, prepared.cpu ? &*prepared.cpu : nullptr,
         executor_.symbolizer(), results, journal, earlier.programs, observe, prepared.baseline,
         options_.other_side},
        judged);
    CostRecorder costs(record_.suite, provenance.machine, executor_.symbolizer());
    std::mutex one_line;
    const auto on_sample = [&](const Measurement& run) {
      const std::lock_guard lock(one_line);
      options_.progress(fmt::format("more runs for the totals: {}, {}", run.label(), run.setting));
    };
    const std::optional<std::vector<SettingSummary>> models =
        make_runs({plan, prepared.profiler, verifier_.value(), executor_, results, identity,
                   journal, optional, costs, progress, on_sample},
                  std::move(earlier.runs));
    if (models) {
      judged.settings.settings.insert(judged.settings.settings.end(), models->begin(),
                                      models->end());
      if (const CellSampling missing = progress.missing_in_base(); !missing.empty())
        options_.extend_baseline(missing, prepared.baseline);
      progress.judge_waiting();
    }
    judged.has_waiting_totals = !models && progress.is_waiting();
    if (!judged.has_waiting_totals) judge_total_files(plan, gates_, judged);
    return conclude(plan, record_, std::move(judged), results, options_.json_of).report;
  }

  const MatrixOptions& options_;
  Executor& executor_;
  PlanRecord record_;
  GoldenGates gates_;
  std::optional<Plan> plan_;
  std::optional<SettingVerifier> verifier_;
};

}  // namespace

Report run_matrix(Suite suite, const MatrixOptions& options, Executor& executor) {
  return MatrixRun(std::move(suite), options, executor).run();
}

}  // namespace samegrind
