#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "base/error.h"
#include "base/files.h"
#include "base/lists.h"
#include "base/phrases.h"
#include "base/temporary.h"
#include "judge/gate.h"
#include "suite/loader.h"
#include "tools/hunt/hunt.h"
#include "tools/init/starter.h"

namespace samegrind {

namespace {

/// Null if the check has none.
const Finding* first_error(const Report& report, Check check) {
  const auto it = std::ranges::find_if(report.findings, [&](const Finding& f) {
    return f.check == check && f.level == Level::error;
  });
  return it != report.findings.end() ? &*it : nullptr;
}

class StarterSearch {
 public:
  StarterSearch(Starter& starter, Executor& executor,
                const std::function<void(std::string_view)>& progress)
      : starter_(starter), executor_(executor), progress_(progress) {}

  StarterTrials search() {
    Report first = run(starter_, 3);
    if (adopt_exit_code(first)) first = run(starter_, 3);
    if (usable_among(first.matrix.value().runs).empty()) return {remarks_, first};
    steady(first.verdict() == Verdict::pass);
    choose_settings();
    return {remarks_, record()};
  }

  /// Hundreds of cases cannot be hunted one by one, so it records at once, and only tries further
  /// where that fails.
  StarterTrials search_many() {
    Report report = record();
    if (report.verdict() == Verdict::pass || usable_among(report.matrix.value().runs).empty())
      return {remarks_, report};
    set_failures_aside(report);
    if (!flaky_in(report).empty()) steady_many(report);
    return {remarks_, record()};
  }

 private:
  Report record() {
    write_file(default_suite, starter_suite(starter_));
    return run(load_suite(default_suite, {}), {.update = true});
  }

  static Strings flaky_in(const Report& report) {
    std::set<std::string> labels;
    for (const Finding& finding : report.findings) {
      if (finding.check == Check::determinism && finding.level == Level::error)
        labels.insert(case_label(finding.program, finding.measurement));
    }
    return {labels.begin(), labels.end()};
  }

  void set_failures_aside(const Report& report) {
    Strings labels;
    const Matrix& matrix = report.matrix.value();
    for (const Finding& finding : report.findings) {
      const std::string label = case_label(finding.program, finding.measurement);
      if (finding.check != Check::run || finding.level != Level::error || is_among(label, labels))
        continue;
      labels.push_back(label);
      const auto has_run = [&](const Sample& run) {
        return run.is_usable() && run.program == finding.program;
      };
      if (starter_.ctest.empty() ||
          (!finding.measurement.empty() && std::ranges::any_of(matrix.runs, has_run))) {
        starter_.failing_cases.emplace_back(finding.program, finding.measurement);
      } else {
        add_once(starter_.failing_tests, finding.program);
      }
    }
    if (!labels.empty())
      remarks_.push_back(
          fmt::format("The suite does not gate what fails today: {}.", list_of(labels, 5)));
  }

  /// Each pin hides a kind of flake, so it drops those that the first flaky case does without.
  Sources pins_for_first_flake(const Report& report) {
    const Finding& flake = *first_error(report, Check::determinism);
    Selection selection{.programs = {flake.program}};
    if (!flake.measurement.empty()) selection.measurements = {flake.measurement};
    Sources needed = changing_sources;
    for (const Source source : changing_sources.list()) {
      Starter trial = starter_;
      trial.pins = needed - Sources{source};
      if (trial.pins.empty()) break;
      Suite suite = suite_for(trial);
      suite.repeats = 3;
      if (flaky_in(run(suite, selection)).empty()) needed = trial.pins;
    }
    return needed;
  }

  void steady_many(const Report& report) {
    Strings flaky = flaky_in(report);
    Starter trial = starter_;
    trial.pins = pins_for_first_flake(report);
    Report pinned = run(trial, 2);
    if (trial.pins != changing_sources && !flaky_in(pinned).empty()) {
      trial.pins = changing_sources;
      pinned = run(trial, 2);
    }
    if (first_error(pinned, Check::run) == nullptr && flaky_in(pinned).size() < flaky.size()) {
      remarks_.push_back(fmt::format("The suite pins {}, since these are flaky: {}.",
                                     list_of(trial.pins.names()), list_of(flaky, 5)));
      starter_ = trial;
      flaky = flaky_in(pinned);
    }
    starter_.stays_flaky = !flaky.empty();
    if (starter_.stays_flaky)
      remarks_.push_back(fmt::format(
          "`determinism` only warns, since no pin makes these repeatable: {}. `samegrind hunt` "
          "looks for the cause.",
          list_of(flaky, 5)));
  }

  /// The file on the disk stays that of `starter_`, in case of an interrupt.
  [[nodiscard]] Suite suite_for(const Starter& trial) const {
    write_file(default_suite, starter_suite(trial));
    Suite suite = load_suite(default_suite, {});
    write_file(default_suite, starter_suite(starter_));
    suite.golden_dir.clear();
    // A trial is about its repeats, and needs no further runs for its totals.
    suite.path.clear();
    for (Program& program : suite.programs) {
      program.limits.clear();
      program.engine = EngineName::counter;
    }
    return suite;
  }

  Report run(const Suite& suite, Selection selection) {
    selection.checks["profiler"] = Level::off;
    if (!selection.update) selection.checks["regression"] = Level::off;
    const MatrixOptions options{.selection = selection,
                                .invocation = {{"samegrind", "run"}},
                                .out = scratch_.path() + "/run",
                                .listener = {progress_, progress_}};
    Report report = run_matrix(suite, options, executor_);
    if (!report.complete) throw machine_error("it was interrupted");
    return report;
  }

  Report run(const Starter& trial, unsigned repeats) {
    Suite suite = suite_for(trial);
    suite.repeats = repeats;
    return run(suite, {});
  }

  bool adopt_exit_code(const Report& report) {
    const std::vector<Sample>& runs = report.matrix.value().runs;
    const int code = runs.at(0).ending.code;
    // The shell's own statuses say that a command could not be run, or was killed.
    constexpr int first_of_the_shell = 126;
    if (code == 0 || code >= first_of_the_shell ||
        !std::ranges::all_of(runs, [&](const Sample& run) { return run.ending.exited_with(code); }))
      return false;
    Starter trial = starter_;
    trial.exit_code = code;
    if (usable_among(run(trial, 1).matrix.value().runs).empty()) return false;
    starter_ = trial;
    remarks_.push_back(
        fmt::format("It exits with status {}, so the suite expects that. If that is an error, it "
                    "is the error that gets measured.",
                    code));
    return true;
  }

  /// Repeats that agree prove little: a clock may have been read within one second.
  Sources hunted_sources(bool repeats_agree) {
    HuntPlan plan{.out = scratch_.path() + "/hunt",
                  .progress = progress_,
                  .finish = [](HuntReport&) { return "{}\n"; }};
    plan.focus.sources = changing_sources;
    if (repeats_agree) plan.runs = 16;
    Sources found;
    for (const ProgramHunt& hunt : hunt_suite(suite_for(starter_), plan, executor_).programs) {
      for (const auto* causes : {&hunt.causes, &hunt.library_effects}) {
        for (const Cause& cause : *causes)
          found = found | (Sources{cause.source} & plan.focus.sources);
      }
    }
    return found;
  }

  /// Takes the mildest remedy under which the repeats agree.
  void steady(bool repeats_agree) {
    std::vector<Starter> trials(4, starter_);
    trials[0].pins = trials[2].pins = hunted_sources(repeats_agree);
    if (repeats_agree && trials[0].pins.empty()) return;
    trials[1].pins = trials[3].pins = changing_sources;
    trials[2].compare_output = trials[3].compare_output = false;
    const auto cure = std::ranges::find_if(
        trials, [&](const Starter& trial) { return run(trial, 4).verdict() == Verdict::pass; });
    if (cure == trials.end()) {
      starter_.stays_flaky = !repeats_agree;
      if (!repeats_agree)
        remarks_.emplace_back(
            "It is flaky, and no pin cures that, so `determinism` only warns. `samegrind hunt` "
            "looks for the cause.");
      return;
    }
    starter_ = *cure;
    if (!starter_.pins.empty())
      remarks_.push_back(
          fmt::format("It is flaky, so the suite pins {}.", list_of(starter_.pins.names())));
    if (!starter_.compare_output)
      remarks_.emplace_back("It prints something else each time, so its output is not compared.");
  }

  /// A setting matters if its total is further than the limit from those of all that were chosen. A
  /// CPU model that `auto` ran always does, since it may give another result at the same cost.
  void choose_settings() {
    Starter trial = starter_;
    trial.settings.clear();
    const Report report = run(trial, 1);
    const Matrix& matrix = report.matrix.value();
    std::map<std::string, uint64_t> totals;
    for (const Total& total : matrix.totals) {
      if (!totals.emplace(total.setting, total.metrics.at(instructions_metric)).second) return;
    }
    if (starter_.stays_flaky || !totals.contains(matrix.settings.at(0).setting.name)) return;
    std::vector<uint64_t> chosen = {totals[matrix.settings[0].setting.name]};
    // glibc's start-up alone differs by a few hundred instructions.
    constexpr Tolerance slight{1000, usual_growth.percent};
    Strings unlike;
    for (size_t i = 1; i < matrix.settings.size(); ++i) {
      const Setting& setting = matrix.settings[i].setting;
      // One that `auto` skipped has none.
      const uint64_t total = totals.contains(setting.name) ? totals[setting.name] : chosen[0];
      const auto fails = [&](const Finding& f) {
        return f.level == Level::error && f.setting == setting.name;
      };
      if (std::ranges::any_of(report.findings, fails)) {
        unlike.push_back(setting.name);
      } else if (!setting.cpu.empty() || std::ranges::none_of(chosen, [&](uint64_t known) {
                   return slight.allows({known, total});
                 })) {
        chosen.push_back(total);
        starter_.settings.push_back(setting);
      }
    }
    if (!unlike.empty())
      remarks_.push_back(
          fmt::format("It runs or prints differently under {}, which the suite leaves out; "
                      "`settings: auto` shows where.",
                      list_of(unlike, 4)));
  }

  Starter& starter_;
  Executor& executor_;
  const std::function<void(std::string_view)>& progress_;
  TemporaryFolder scratch_;
  Strings remarks_;
};

}  // namespace

StarterTrials try_starter(Starter& starter, Executor& executor,
                          const std::function<void(std::string_view)>& progress) {
  StarterSearch search(starter, executor, progress);
  return starter.has_many() ? search.search_many() : search.search();
}

}  // namespace samegrind
