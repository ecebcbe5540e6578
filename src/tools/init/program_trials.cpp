// The suite for one program that is measured as a whole.
#include <fmt/format.h>

#include <algorithm>

#include "base/phrases.h"
#include "tools/hunt/hunt.h"
#include "tools/init/trial_runner.h"

namespace samegrind {
namespace {

class ProgramSearch {
 public:
  explicit ProgramSearch(StarterRunner& runner) : runner_(runner), starter_(runner.starter) {}

  Report search() {
    Report first = runner_.run(starter_, 3, "trying the program");
    const Ending ending = first.matrix.value().runs.at(0).ending;
    one_run_ = ending.duration;
    if (ending.kind == Ending::Kind::timed_out)
      runner_.remarks.emplace_back(
          "`init` gives one run a third of its --time, and no more than `timeout`.");
    if (adopt_exit_code(first)) first = runner_.run(starter_, 3, "trying the program");
    if (usable_among(first.matrix.value().runs).empty()) return first;
    steady(first);
    if (starter_.existing.empty() && affords(12)) choose_settings();
    return runner_.record();
  }

 private:
  /// Whether there is time for so many runs, and then for the recording.
  [[nodiscard]] bool affords(unsigned runs) const {
    return one_run_ * (runs / runner_.executor.jobs() + 3) < runner_.time_left();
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
    if (usable_among(runner_.run(trial, 1, "trying its exit status").matrix.value().runs).empty())
      return false;
    starter_ = trial;
    runner_.remarks.push_back(
        fmt::format("It exits with status {}, so the suite expects that. If that is an error, it "
                    "is the error that gets measured.",
                    code));
    return true;
  }

  /// Repeats that agree prove little: a clock may have been read within one second.
  Sources hunted_sources(bool repeats_agree) {
    HuntPlan plan{
        .out = runner_.scratch.path() + "/hunt",
        .time = std::chrono::duration_cast<std::chrono::milliseconds>(runner_.time_left() / 2),
        .progress = runner_.progress,
        .finish = [](HuntReport&) { return "{}\n"; }};
    plan.focus.sources = changing_sources;
    if (repeats_agree) plan.runs = 16;
    Sources found;
    for (const ProgramHunt& hunt :
         hunt_suite(StarterRunner::suite_for(starter_, runner_.budget / 3), plan, runner_.executor)
             .programs) {
      for (const auto* causes : {&hunt.causes, &hunt.library_effects}) {
        for (const Cause& cause : *causes)
          found = found | (Sources{cause.source} & plan.focus.sources);
      }
    }
    return found;
  }

  /// Takes the mildest remedy under which the repeats agree.
  void steady(const Report& first) {
    const bool repeats_agree = first.verdict() == Verdict::pass;
    std::vector<Starter> trials(4, starter_);
    trials[0].pins = trials[2].pins =
        affords(60) ? hunted_sources(repeats_agree) : sources_to_pin(first);
    if (repeats_agree && trials[0].pins.empty()) return;
    trials[1].pins = trials[3].pins = changing_sources;
    trials[2].compare_output = trials[3].compare_output = false;
    const auto cure = std::ranges::find_if(trials, [&](const Starter& trial) {
      return affords(4) && runner_.run(trial, 4, "trying pins").verdict() == Verdict::pass;
    });
    if (cure == trials.end()) {
      starter_.stays_flaky = !repeats_agree;
      if (!repeats_agree)
        runner_.remarks.emplace_back(
            "It is flaky, and no pin was found to cure that, so `determinism` only warns. "
            "`samegrind hunt` "
            "looks for the cause.");
      return;
    }
    starter_ = *cure;
    if (!starter_.pins.empty())
      runner_.remarks.push_back(
          fmt::format("It is flaky, so the suite pins {}.", list_of(starter_.pins.names())));
    if (!starter_.compare_output)
      runner_.remarks.emplace_back(
          "It prints something else each time, so its output is not compared.");
  }

  /// A setting matters if its total is further than the limit from those of all that were chosen. A
  /// CPU model that `auto` ran always does, since it may give another result at the same cost.
  void choose_settings() {
    Starter trial = starter_;
    trial.settings.clear();
    const Report report = runner_.run(trial, 1, "choosing settings");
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
      runner_.remarks.push_back(
          fmt::format("It runs or prints differently under {}, which the suite leaves out; "
                      "`settings: auto` shows where.",
                      list_of(unlike, 4)));
  }

  StarterRunner& runner_;
  Starter& starter_;
  StarterRunner::Seconds one_run_{};
};

}  // namespace

Report try_program(StarterRunner& runner) { return ProgramSearch(runner).search(); }

}  // namespace samegrind
