// The suite for many tests. They cannot be hunted one by one, so a sample shows which pins they
// need, and all are profiled just once if that was right.
#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "base/error.h"
#include "base/files.h"
#include "base/keys.h"
#include "base/lists.h"
#include "base/phrases.h"
#include "engine/libraries.h"
#include "runs/cases/cases.h"
#include "runs/trees/source_edits.h"
#include "runs/trees/workload.h"
#include "tools/init/trial_runner.h"

namespace samegrind {
namespace {

using Seconds = StarterRunner::Seconds;
/// Of a program, and of one of its cases or none.
using TestName = std::pair<std::string, std::string>;
using TestNames = std::set<TestName>;

TestName test_name_of(const Case& subject) { return {subject.program->name, subject.id.name}; }

TestNames tests_that_fail(const Report& report, Check check) {
  TestNames names;
  for (const Finding& finding : report.findings) {
    if (finding.check == check && finding.level == Level::error)
      names.emplace(finding.program, finding.measurement);
  }
  return names;
}

std::string some_labels(const TestNames& names) {
  return list_of(
      strings_of(names, [](const TestName& name) { return case_label(name.first, name.second); }),
      5);
}

/// Spread evenly over them.
TestNames sample_of(const TestNames& all, size_t size = 8) {
  TestNames sample;
  size_t index = 0;
  for (const TestName& name : all) {
    if (index++ * size % all.size() < size) sample.insert(name);
  }
  return sample;
}

class TestSearch {
 public:
  explicit TestSearch(StarterRunner& runner) : runner_(runner), starter_(runner.starter) {}

  Report search() {
    const TestNames light = leave_out_heavy();
    if (light.size() > 8)
      learn_pins(try_on(sample_of(light, std::min<size_t>(light.size() / 4, 16)), starter_));
    const Seconds before = runner_.time_left();
    Report report = record();
    if (runner_.time_left() > before / 2 && learn_pins(report)) report = record();
    if (report.verdict() != Verdict::pass && !usable_among(report.matrix.value().runs).empty()) {
      set_failures_aside(report);
      report = record();
    }
    if (!starter_.pins.empty())
      runner_.remarks.push_back(
          fmt::format("The suite pins {}, since these are flaky or may be: {}.",
                      list_of(starter_.pins.names()), some_labels(unsteady_)));
    if (!heavy_.empty())
      runner_.remarks.push_back(fmt::format(
          "The suite leaves out {} too heavy for the time that `init` has: {}. A longer "
          "--time takes in more.",
          heavy_.size() == 1 ? "1 test that is" : with_commas(heavy_.size()) + " tests that are",
          some_labels(heavy_)));
    if (!late_.empty())
      runner_.remarks.push_back(fmt::format(
          "Time ran out with {} still to profile. `samegrind run --update` records them too.",
          count_of(late_.size(), "test")));
    return report;
  }

 private:
  Report record() {
    late_.clear();
    size_t asked = 0;
    return runner_.record([&](const Case& subject) {
      // With nothing recorded, it would have been for nothing.
      const bool is_late =
          ++asked > runner_.executor.jobs() && runner_.time_left() < runner_.budget / 10;
      if (is_late) late_.insert(test_name_of(subject));
      return !is_late;
    });
  }

  Report try_on(const TestNames& sample, const Starter& trial) {
    return runner_.run(trial, 2, "learning pins from a sample", [&](const Case& subject) {
      return sample.contains(test_name_of(subject)) && runner_.time_left() > runner_.budget / 4;
    });
  }

  void exclude(const TestName& name) {
    // CTest often has one test for each case, under the same name.
    const bool is_whole = starter_.runner && (name.second.empty() || name.second == name.first);
    is_whole ? add_once(starter_.excluded_tests, name.first)
             : add_once(starter_.excluded_cases,
                        !starter_.runner ? name.second : name.first + "/" + name.second);
  }

  /// Without the profiler, as far as a quarter of the budget reaches. One that it has not come to,
  /// or one of very many cases, counts as light.
  std::vector<std::pair<Seconds, TestName>> native_times(const ExpandedSuite& suite, Seconds most) {
    std::vector<std::pair<Seconds, TestName>> times;
    std::vector<std::pair<Seconds, TestName>> others;
    std::map<std::string, std::chrono::microseconds> durations;
    std::vector<Command> commands;
    std::set<Strings> with_benchmarks;
    for (const Case& subject : suite.cases) {
      if (subject.id.source == "catch2" && has_choice(subject.command))
        with_benchmarks.emplace(subject.command.begin(), subject.command.end() - 1);
    }
    for (const Case& subject : suite.cases) {
      if (subject.skipped) continue;
      Command command = native_command(suite.written, *subject.program, subject.command);
      command.timeout = std::chrono::ceil<std::chrono::milliseconds>(most);
      command.lanes = subject.lanes();
      if (subject.id.source == "pytest" && others.empty())
        durations = pytest_durations(
            command, std::chrono::ceil<std::chrono::milliseconds>(runner_.budget / 4),
            runner_.executor);
      // Without the profiler, such a command would not run its case alone, or would repeat a
      // benchmark.
      if (has_choice(subject.command) || with_benchmarks.contains(subject.command)) {
        others.emplace_back(value_or_empty(durations, subject.id.name), test_name_of(subject));
        continue;
      }
      times.emplace_back(0, test_name_of(subject));
      commands.push_back(std::move(command));
    }
    constexpr size_t most_timed = 2000;
    const size_t step = size_t{8} * runner_.executor.jobs();
    for (size_t first = 0; first < commands.size() && commands.size() <= most_timed &&
                           runner_.time_left() > runner_.budget * 3 / 4;
         first += step) {
      runner_.progress({"timing the tests", first, commands.size()});
      const auto some = std::span(commands).subspan(first, std::min(step, commands.size() - first));
      size_t index = first;
      for (const Ending& ending : runner_.executor.run_all({some.begin(), some.end()}))
        times[index++].first = ending.kind == Ending::Kind::timed_out ? most : ending.duration;
    }
    runner_.executor.switch_fixture(nullptr);
    times.insert(times.end(), others.begin(), others.end());
    return times;
  }

  /// By its name alone, xmltest.cpp might be any code. Not if CTest runs an `xmltest`.
  void add_sources_to_workload(const ExpandedSuite& suite) {
    std::set<std::string> executables;
    for (const Case& subject : suite.cases) {
      const std::string name(file_name(subject.program->executable));
      if (subject.program->discovered && contains(lower_case(name), "test"))
        executables.insert(name);
    }
    for (const std::string& path : starter_.tracked_files) {
      const std::string name(file_name(path));
      if (is_source_file(name) && executables.contains(name.substr(0, name.find('.'))) &&
          guess_workload({path}).empty())
        starter_.workload.push_back(literal_pattern(path));
    }
  }

  /// It takes the lightest tests that fill half the budget. Returns those.
  TestNames leave_out_heavy() {
    runner_.progress({"looking for tests and cases"});
    // What a run under the counter takes, and how long a test may take that is mostly its start.
    constexpr double slowdown = 15;
    constexpr Seconds start(0.1);
    const Seconds most = std::max(runner_.budget / 3 / slowdown, 5 * start);
    // Finding the tests of CTest runs some of them.
    const ExpandedSuite suite =
        expand_suite(StarterRunner::suite_for(starter_, std::max(most, runner_.budget / 10)), {},
                     runner_.executor);
    add_sources_to_workload(suite);
    auto times = native_times(suite, most);
    std::ranges::sort(times);
    TestNames light;
    Seconds needed(0);
    for (const auto& [time, name] : times) {
      if (time > start) needed += time * slowdown * 2 / runner_.executor.jobs();
      (time < most && needed < runner_.budget / 2 ? light : heavy_).insert(name);
    }
    // After an `Error` the suite would still be written, and be in the way of the next try.
    if (light.empty() && !heavy_.empty())
      throw LimitError(
          "every test is too heavy for the time that `init` has; give a longer --time");
    for (const TestName& name : heavy_) exclude(name);
    return light;
  }

  /// Repeats that agree prove little of a test that draws lots or reads the clock, so it pins all
  /// that the tests use, and more if some are still flaky. Returns whether it has added any.
  bool learn_pins(const Report& report) {
    const TestNames flaky = tests_that_fail(report, Check::determinism);
    TestNames unsteady = flaky;
    Sources for_shells;
    for (const Sample& run : report.matrix.value().runs) {
      if (run.has_free_shell()) for_shells = {Source::thread_schedule};
      if (run.has_free_shell() || !(run.unpinned & changing_sources).empty())
        unsteady.emplace(run.program, run.case_id.name);
    }
    if (!for_shells.empty() && find_profiler(Suite().profiler, runner_.executor).tracer.empty())
      for_shells = {};
    for (const TestName& name : tests_that_fail(report, Check::run)) unsteady.erase(name);
    TestNames sample = sample_of(unsteady);
    sample.merge(sample_of(flaky));
    const Sources before = starter_.pins;
    size_t fewest_flaky = SIZE_MAX;
    for (const Sources more : {sources_to_pin(report), changing_sources}) {
      Starter trial = starter_;
      trial.pins = before | more | for_shells;
      if (sample.empty() || trial.pins == starter_.pins || fewest_flaky == 0) continue;
      const Report pinned = try_on(sample, trial);
      const size_t still_flaky = tests_that_fail(pinned, Check::determinism).size();
      const bool helps = more != changing_sources || more == sources_to_pin(report) ||
                         still_flaky < std::min(fewest_flaky, sample_of(flaky).size());
      if (!helps || usable_among(pinned.matrix.value().runs).empty() ||
          std::ranges::any_of(tests_that_fail(pinned, Check::run),
                              [&](const TestName& name) { return sample.contains(name); }))
        continue;
      fewest_flaky = still_flaky;
      starter_.pins = trial.pins;
    }
    if (starter_.pins != before) unsteady_.merge(unsteady);
    return starter_.pins != before;
  }

  void set_failures_aside(const Report& report) {
    TestNames failing = tests_that_fail(report, Check::run);
    std::set<std::string> have_run;
    for (const Sample& run : report.matrix.value().runs) {
      const TestName name(run.program, run.case_id.name);
      if (run.is_usable()) have_run.insert(run.program);
      if (run.ending.kind != Ending::Kind::timed_out || failing.erase(name) == 0) continue;
      heavy_.insert(name);
      exclude(name);
    }
    for (const auto& [program, name] : failing) {
      if (starter_.runner && (name.empty() || !have_run.contains(program))) {
        add_once(starter_.excluded_tests, program);
      } else if (starter_.existing.empty()) {
        starter_.waivers.push_back(
            {"run", program, name, "", "", "", "failed when this file was written"});
      } else {
        exclude({program, name});
      }
    }
    if (!failing.empty())
      runner_.remarks.push_back(
          fmt::format("The suite does not gate what fails today: {}.", some_labels(failing)));
    const TestNames flaky = tests_that_fail(report, Check::determinism);
    if (flaky.empty()) return;
    starter_.stays_flaky = !starter_.existing.empty();
    for (const auto& [program, name] : flaky)
      starter_.waivers.push_back(
          {"determinism", program, name, "", "", "", "was flaky when this file was written"});
    runner_.remarks.push_back(
        fmt::format("These stay flaky, so only their totals are judged: {}. `samegrind hunt` looks "
                    "for the cause.",
                    some_labels(flaky)));
  }

  StarterRunner& runner_;
  Starter& starter_;
  TestNames heavy_;
  /// Those that the pins are for.
  TestNames unsteady_;
  /// Those that the last recording had no time for.
  TestNames late_;
};

}  // namespace

Report try_tests(StarterRunner& runner) { return TestSearch(runner).search(); }

}  // namespace samegrind
