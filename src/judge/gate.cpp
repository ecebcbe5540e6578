#include "judge/gate.h"

#include <fmt/format.h>
#include <oneapi/tbb/parallel_for.h>

#include <algorithm>
#include <memory>
#include <set>

#include "base/error.h"
#include "base/keys.h"
#include "base/phrases.h"
#include "base/process/interrupt.h"
#include "engine/settings.h"
#include "judge/case_judge.h"
#include "judge/checks/checks.h"
#include "judge/checks/regression.h"
#include "judge/coverage.h"
#include "judge/edited_lines.h"
#include "judge/golden/folder.h"
#include "judge/matrix_judge.h"
#include "runs/cases/cases.h"
#include "runs/optional_runs.h"
#include "runs/provenance.h"
#include "runs/trees/trailers.h"
#include "suite/cpu_features.h"

namespace samegrind {
namespace {

/// `orphans` gets the files that no program uses.
GoldenJudges read_goldens(const ExpandedSuite& suite, const Selection& selection,
                          Strings& orphans) {
  const std::vector<PlannedCase> cases = select_cases(suite, selection);
  const std::string& path = suite.written.golden_dir;
  if (selection.update && std::ranges::none_of(cases, &PlannedCase::golden)) {
    throw input_error(path.empty()
                          ? "--update needs a suite with a golden_dir; `samegrind init` writes one"
                          : "--update has nothing to record: the golden check is off");
  }
  if (path.empty()) return GoldenJudges(cases.size());

  const GoldenFolder folder(path);
  orphans = folder.orphans(suite.cases);
  return golden_judges(suite, cases, selection.update,
                       [&](size_t i) { return folder.read(cases[i].subject->golden_name()); });
}

Digest digest_of_files(const GoldenJudges& goldens) {
  Hasher hasher;
  for (size_t i = 0; i < goldens.size(); ++i) {
    if (!goldens[i] || (i > 0 && goldens[i] == goldens[i - 1])) continue;
    for (const auto& [path, file] : goldens[i]->files().by_path) {
      hasher.add(file_name(path));
      hasher.add(file.text);
    }
  }
  return hasher.finish();
}

/// Costs in a golden file depend on the processor that the profiler presents.
bool records_costs(const PlannedCase& planned) {
  return planned.golden && planned.program->golden_level() >= GoldenLevel::cost;
}

/// Settings belong to no one program, so the strictest of those selected decides.
const Policy& setting_policy(const Plan& plan) {
  const auto laxer = [](const PlannedCase& a, const PlannedCase& b) {
    return a.policy.level_of(Check::setting) < b.policy.level_of(Check::setting);
  };
  return std::ranges::max_element(plan.cases(), laxer)->policy;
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

class MatrixRun {
 public:
  MatrixRun(const Suite& suite, const MatrixOptions& options, Executor& executor)
      : suite_(suite),
        options_(options),
        listener_(options.listener),
        baseline_(options.base != nullptr ? options.base->baseline() : options.baseline),
        executor_(executor),
        record_{{}, options.selection, options.invocation} {}

  Report run() {
    try {
      prepare();
    } catch (const Error&) {
      if (interrupt_signal() == 0) throw;
      return nothing_done();
    }
    return measure_and_judge(plan_.value());
  }

 private:
  /// Wrong input comes to light before anything is profiled, as far as it can be known by then.
  void prepare() {
    const Selection& selection = options_.selection;
    if (suite_.discovery || std::ranges::any_of(suite_.programs, &Program::has_cases))
      listener_.progress({"looking for tests, cases and regions"});
    ExpandedSuite& suite = record_.suite = expand_suite(suite_, selection.programs, executor_);
    if (options_.base != nullptr) add_trailers(options_.base->commit());
    goldens_ = read_goldens(suite, selection, record_.orphans);
    if (!suite.settings.empty()) plan_.emplace(suite, selection);
    profiler_ = find_profiler(suite_.profiler, executor_);
    SettingVerifier& verifier = verifier_.emplace(profiler_, executor_);
    listener_.progress({"probing CPU settings"});
    if (!plan_) {
      suite.settings = verifier.automatic();
      for (const Setting& model : model_settings()) suite.settings.push_back(model);
      suite.settings_were_chosen = true;
      if (selection.shard) throw shard_needs_settings(suite.settings);
    }
    const Plan& plan = plan_.emplace(suite, selection, profiler_);
    verifier.require_models(plan.settings_of_shard());
    require_tracer_for_pins(plan, profiler_);
    if (const auto asks =
            [](const PlannedCase& planned) {
              return planned.program->engine == EngineName::counter;
            };
        profiler_.counter.empty() && std::ranges::any_of(plan.cases(), asks))
      record_.gone.push_back(note("Callgrind did the work, since " + profiler_.why_no_counter));
    header_ = {selection.shard, provenance_of(suite_.folder, profiler_, executor_),
               identity_of(plan, selection)};
    header_.plan["golden files"] = "#" + to_hex(digest_of_files(goldens_), 32);
    settings_ = judge_settings(plan, verifier);
    if (std::ranges::any_of(plan.cases(), records_costs) && plan.runs_of_shard() > 0)
      cpu_ = verifier.baseline();
    if (options_.base != nullptr) options_.base->prepare(plan, selection, profiler_);

    const std::map<std::string, Strings> present = suite.case_names();
    append(record_.gone, gone_since(baseline_, suite, present, selection));
    append(record_.gone, baseline_.notes);
    for (size_t i = 0; i < goldens_.size() && baseline_.name.empty(); ++i) {
      if (!goldens_[i] || goldens_[i]->updates() || (i > 0 && goldens_[i] == goldens_[i - 1]))
        continue;
      append(record_.gone, gone_since(goldens_[i]->listing(), suite, present, selection));
    }
  }

  /// As waivers of the suite they are stored with the plan, where `merge` finds them.
  void add_trailers(const std::string& base) {
    const Policy policy{{options_.selection.checks, suite_.checks}};
    for (Waiver& waiver : read_trailers(commits_since(executor_, suite_.folder, base),
                                        policy.level_of(Check::waiver) == Level::off, record_.gone))
      record_.suite.written.waivers.push_back(std::move(waiver));
    record_.selection.reads_trailers = true;
  }

  /// An earlier attempt's journal stays as it is.
  Report nothing_done() {
    Report report{.complete = false};
    Matrix& matrix = report.matrix.emplace();
    matrix.profiler = profiler_.version.empty() ? suite_.profiler : profiler_.version;
    matrix.repeats = suite_.repeats;
    const Strings& patterns = options_.selection.programs;
    for (const Program& program : suite_.programs) {
      const auto is_it = [&](const std::string& pattern) {
        return matches_glob(pattern, program.name);
      };
      if (patterns.empty() || std::ranges::any_of(patterns, is_it))
        matrix.programs.push_back(program.name);
    }
    for (const Setting& setting : plan_ ? plan_->settings() : suite_.settings) {
      if (!setting.is_optional) matrix.settings.push_back(unprobed(setting));
    }
    using Earlier = ResultsFolder::Earlier;
    ResultsFolder(options_.out, options_.resume ? Earlier::resume : Earlier::remove)
        .write_report(options_.json_of(report));
    return report;
  }

  Report measure_and_judge(const Plan& plan) {
    const Tree checkout(project_root(suite_),
                        options_.base != nullptr ? options_.base->commit_of_checkout() : "");
    Store store(plan, checkout, profiler_, executor_, options_.out,
                options_.resume ? Reuse::results : Reuse::nothing, record_, {header_, settings_});
    if (options_.resume) tell_what_is_kept(plan, store);
    Measurer measurer(
        plan, profiler_, store, executor_, listener_,
        [&](const PlannedCase& planned, const RunFiles& files, Sample& run) {
          check_single_run(planned, files, executor_.symbolizer(), run);
        },
        options_.bounds);

    OptionalRuns optional(plan, options_.selection, verifier_.value());
    if (options_.base != nullptr) options_.base->share_with(store);
    JudgedMatrix judged(plan);
    judged.settings = settings_;
    judged.provenance = header_.provenance;
    judged.provenance.started = store.started();
    MatrixJudge judge({plan, goldens_, profiler_, cpu_ ? &*cpu_ : nullptr, executor_.symbolizer(),
                       store, baseline_},
                      judged);

    Base* base = options_.base;
    const bool is_done =
        measure_waves(store, measurer, optional, judge) &&
        (base != nullptr ? base->settle_both_sides(measurer, judge.waiting_cells()) &&
                               judge_vanished(*base, judged, store)
                         : settle_totals(measurer, judge.waiting_cells()));
    if (base != nullptr) base->finish();
    measurer.finish();
    if (is_done) {
      std::vector<Setting> models;
      for (const size_t index : models_) models.push_back(plan.settings()[index]);
      for (const SettingSummary& model : verifier_.value().verify(models))
        judged.settings.settings.push_back(model);
      judge.judge_waiting();
      judged.edited_lines = edited_lines_of(plan, judged, baseline_, executor_.symbolizer());
      if (judged.edited_lines) store.journal().add(*judged.edited_lines);
    }
    judged.has_waiting_totals = !judge.waiting_cells().empty() || (!is_done && base != nullptr);
    if (!judged.has_waiting_totals) judge_total_files(plan, goldens_, judged);
    return conclude(plan, record_, std::move(judged), store.results(), options_.json_of).report;
  }

  /// The base goes first, so that a case can be judged as soon as it has run. But where both sides
  /// have the same code, it comes second and takes over the checkout's samples.
  bool measure_wave(std::vector<PlannedRun> runs, Measurer& measurer, OptionalRuns& optional,
                    MatrixJudge& judge) {
    Base* base = options_.base;
    const auto differs = [&](const PlannedRun& run) {
      return base == nullptr || !base->may_have_same_code(run);
    };
    const std::vector<PlannedRun> same(std::stable_partition(runs.begin(), runs.end(), differs),
                                       runs.end());
    runs.resize(runs.size() - same.size());
    const auto note = [&](const PlannedRun& planned, const Sample& run) {
      optional.note(planned, run);
      listener_.progress(
          {"profiling", ++runs_done_, optional.runs_to_make(), run.label() + ", " + run.setting});
    };
    const auto take = [&](size_t i, Sample run) {
      note(runs[i], run);
      judge.add(runs[i], std::move(run));
    };
    std::vector<Sample> held(same.size());
    const auto hold = [&](size_t i, Sample run) { note(same[i], held[i] = std::move(run)); };
    if (base != nullptr && !base->measure(runs)) return false;
    listener_.progress({"profiling", runs_done_, optional.runs_to_make()});
    if (!measurer.measure(runs, take)) return false;
    if (same.empty()) return true;
    if (!measurer.measure(same, hold) || !base->measure(same)) return false;
    tbb::parallel_for(size_t{0}, same.size(),
                      [&](size_t i) { judge.add(same[i], std::move(held[i])); });
    return true;
  }

  /// Returns false after an interrupt.
  bool measure_waves(Store& store, Measurer& measurer, OptionalRuns& optional, MatrixJudge& judge) {
    const auto leave_out = [&](const OptionalRuns::Needless& needless, const Strings& notices) {
      Sample run = measurer.plan().stand_in(needless.run, store.results());
      run.state = SampleState::left_out;
      std::tie(run.same_as, run.inputs, run.notices) =
          std::tie(needless.same_as, needless.inputs, notices);
      store.results().remove_run(run.folder);
      store.add(needless.run, run);
      judge.add(needless.run, std::move(run));
    };
    for (OptionalRuns::Wave wave = optional.next_wave();
         !wave.runs.empty() || !wave.needless.empty(); wave = optional.next_wave()) {
      tbb::parallel_for(size_t{0}, wave.needless.size(),
                        [&](size_t i) { leave_out(wave.needless[i], {}); });
      const std::optional<std::map<std::string, std::string>> unavailable =
          unavailable_models(wave.runs);
      if (!unavailable) return false;
      std::erase_if(wave.runs, [&](const PlannedRun& run) {
        const std::string* reason =
            find_value(*unavailable, measurer.plan().settings()[run.setting].name);
        if (reason == nullptr) return false;
        leave_out({run, "", std::make_shared<const RunInputs>()}, {*reason});
        optional.note(run, {});
        return true;
      });
      if (!measure_wave(std::move(wave.runs), measurer, optional, judge)) return false;
    }
    return true;
  }

  /// Returns false after an interrupt.
  bool judge_vanished(Base& base, JudgedMatrix& judged, Store& store) {
    const Plan& plan = plan_.value();
    const auto vanished = base.measure_vanished([&](size_t subject) {
      return !std::ranges::any_of(judged.runs_of(plan, subject), &Sample::is_skipped);
    });
    if (!vanished) return false;
    for (const auto& [planned, runs] : *vanished) {
      TotalsVerdict verdict = check_regression({plan, *planned, runs, baseline_, {}});
      if (runs.empty())
        verdict.findings = {
            escaped(baseline_.name, "It is gone or skipped, and does not run on the new code")};
      const Policy policy{{options_.selection.checks, planned->program->checks, suite_.checks},
                          options_.selection.strict};
      for (Finding& finding : verdict.findings) planned->subject->sign(finding);
      append(judged.vanished.findings, with_levels(std::move(verdict.findings), policy));
      std::ranges::move(verdict.totals, std::back_inserter(judged.vanished.totals));
    }
    store.journal().add(judged.vanished);
    return true;
  }

  /// Why, by their names. Nothing after an interrupt.
  std::optional<std::map<std::string, std::string>> unavailable_models(
      const std::vector<PlannedRun>& runs) try {
    std::vector<Setting> models;
    std::set<size_t> seen;
    for (const PlannedRun& run : runs) {
      const Setting& setting = plan_.value().settings()[run.setting];
      if (setting.is_optional && seen.insert(run.setting).second) models.push_back(setting);
    }
    models_.merge(seen);
    return verifier_.value().unavailable(models);
  } catch (const Error&) {
    if (interrupt_signal() == 0) throw;
    return std::nullopt;
  }

  /// How many runs `auto` will want follows from those that are kept.
  void tell_what_is_kept(const Plan& plan, Store& store) const {
    OptionalRuns optional(plan, options_.selection, verifier_.value());
    size_t kept = 0;
    for (OptionalRuns::Wave wave; !(wave = optional.next_wave()).runs.empty();) {
      for (const PlannedRun& planned : wave.runs) {
        const std::optional<Sample> run = store.find(planned);
        if (run) optional.note(planned, *run);
        if (run) ++kept;
      }
    }
    const Strings lost(store.lost_failures().begin(), store.lost_failures().end());
    listener_.remark(fmt::format(
        "resuming: {} of {} kept{}", with_commas(kept), count_of(optional.runs_to_make(), "run"),
        lost.empty() ? "" : "; what had failed in " + list_of(lost, 5) + " is judged anew"));
  }

  const Suite& suite_;
  const MatrixOptions& options_;
  const Listener& listener_;
  const Baseline& baseline_;
  Executor& executor_;
  // `prepare` finds these out before the first run.
  PlanRecord record_;
  GoldenJudges goldens_;
  Profiler profiler_;
  std::optional<SettingVerifier> verifier_;
  std::optional<Plan> plan_;
  JournalHeader header_;
  SettingsRecord settings_;
  std::optional<Probe> cpu_;
  /// Indexes of the optional settings that were wanted.
  std::set<size_t> models_;
  std::atomic<size_t> runs_done_ = 0;
};

}  // namespace

Report run_matrix(const Suite& suite, const MatrixOptions& options, Executor& executor) {
  return MatrixRun(suite, options, executor).run();
}

}  // namespace samegrind
