#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "base/error.h"
#include "base/files.h"
#include "base/lists.h"
#include "base/phrases.h"
#include "engine/executor.h"
#include "engine/libraries.h"
#include "engine/own_code.h"
#include "runs/cases/cases.h"
#include "runs/cases/listed_tests.h"
#include "suite/programs.h"

namespace samegrind {

namespace {

bool any_matches(const Strings& patterns, const Strings& texts) {
  return std::ranges::any_of(patterns, [&](const std::string& pattern) {
    return std::ranges::any_of(
        texts, [&](const std::string& text) { return matches_glob(pattern, text); });
  });
}

/// A test that our CMake function made would run us again.
bool is_excluded(const Discovery& discovery, const ListedTest& test) {
  const Strings labels = test.list("LABELS");
  return is_among("samegrind", labels) || any_matches(discovery.exclude, {test.name}) ||
         any_matches(discovery.exclude_labels, labels);
}

/// A fixture's tests are no workload, nor are CMake's own tools for files.
bool is_chosen(const Discovery& discovery, const ListedTest& test) {
  return !test.is("DISABLED") && !is_excluded(discovery, test) &&
         is_among(test.cmake_tool(), {"", "env", "chdir", "time"}) && !test.is_of_fixture() &&
         (discovery.names.empty() || any_matches(discovery.names, {test.name})) &&
         (discovery.labels.empty() || any_matches(discovery.labels, test.list("LABELS")));
}

/// A pattern that chooses nothing is most likely mistyped, and would leave tests ungated.
void require_patterns_match(const Discovery& discovery, const std::vector<ListedTest>& tests) {
  Strings names;
  std::set<std::string> labels;
  for (const ListedTest& test : tests) {
    names.push_back(test.name);
    for (const std::string& label : test.list("LABELS")) labels.insert(label);
  }
  const auto require = [&](const Strings& patterns, const Strings& known, const char* what) {
    for (const std::string& pattern : patterns) {
      if (!any_matches({pattern}, known))
        throw input_error(fmt::format("{}: no test of {} has the {} {}{}", discovery.place,
                                      title_of(discovery.runner), what, in_quotes(pattern),
                                      suggestion(pattern, known)));
    }
  };
  require(discovery.names, names, "name");
  require(discovery.labels, {labels.begin(), labels.end()}, "label");
}

Program program_for(const Suite& suite, const Discovery& discovery, const ListedTest& test) {
  Program program = discovery.defaults;
  program.name = test.name;
  program.command = test.command;
  const Strings folder = test.list("WORKING_DIRECTORY");
  program.cwd =
      real_path(folder.empty() ? discovery.folder : join_path(discovery.folder, folder[0]));
  program.env.merge(test.environment().value_or(Variables()));
  program.locks = test.list("RESOURCE_LOCK");
  if (test.is("RUN_SERIAL")) program.locks.push_back(test.name);
  if (program.command.empty()) {
    program.unusable =
        fmt::format("{}: {} finds no executable for the test {}; build it, or name it in `exclude`",
                    discovery.place, title_of(discovery.runner), in_quotes(test.name));
    return program;
  }
  program.command += discovery.arguments;
  constexpr int meson_skip = 77;
  if (discovery.runner == TestRunner::meson) program.skip_code = meson_skip;
  // As in a suite, so that argv[0] is the same in every checkout.
  std::string& word = program.command[0];
  word = join_path(program.cwd, word);
  if (word.starts_with(discovery.folder + "/") || word.starts_with(suite.folder + "/"))
    word = "./" + relative_path(word, suite.folder);
  if (const auto problem = resolve_command(program, suite.folder))
    program.unusable =
        fmt::format("{}: the test {}: {}", discovery.place, in_quotes(test.name), *problem);
  return program;
}

using TestPrograms = std::vector<std::pair<Program, const ListedTest*>>;

TestPrograms chosen_tests(const Suite& suite, const Discovery& discovery,
                          const std::vector<ListedTest>& tests) {
  TestPrograms chosen;
  std::map<std::string, unsigned> seen;
  for (const ListedTest& test : tests) {
    if (!is_chosen(discovery, test)) continue;
    Program& program = chosen.emplace_back(program_for(suite, discovery, test), &test).first;
    // Tests of different folders may share a name.
    if (const unsigned count = ++seen[test.name]; count > 1)
      program.name += fmt::format(" ({})", count);
  }
  return chosen;
}

/// Does for a test what its runner would do around it.
class TestPreparer {
 public:
  TestPreparer(const Suite& suite, const Discovery& discovery, const std::vector<ListedTest>& tests,
               Executor& executor)
      : suite_(suite), discovery_(discovery), executor_(executor) {
    // As in CTest, a fixture brings back a test that is excluded, but DEPENDS does not.
    for (const ListedTest& test : tests) {
      if (!test.is("DISABLED") && (test.is_of_fixture() || !is_excluded(discovery, test)))
        runnable_.push_back(&test);
    }
  }

  Case prepare(const ListedTest& test, Program program) {
    const TestsAround around = tests_around(test, runnable_);
    program.fixture = fixture_for(test, around);
    Outcome outcome;
    if (program.fixture || test.has_expectations()) outcome.problem = set_up(program, around);
    if (!outcome.problem) outcome.problem = why_not_started(test, program);
    const bool starts = !outcome.problem;
    if (starts) add_own_libraries(program);
    // `gtest_discover_tests` has thousands of tests expect what samegrind knows of the harness.
    const bool is_judged_as_case = !program.cases.empty() && test.only_expects_googletests_skip();
    if (starts && ((test.has_expectations() && !is_judged_as_case) || !around.before.empty()))
      outcome = try_out(test, program);
    Case whole(std::move(program));
    std::tie(whole.problem, whole.skipped) = std::tie(outcome.problem, outcome.skipped);
    if (const std::string& executable = whole.program->executable;
        starts && is_machine(owner_of({.object = executable})))
      whole.notes = {
          note(fmt::format("its total includes the work of {} itself", file_name(executable)))};
    return whole;
  }

 private:
  struct Outcome {
    std::optional<Finding> problem;
    bool skipped = false;
  };

  static Finding failure(std::string message, const Printed& answer = {}) {
    return {.message = std::move(message),
            .details = last_words_of(answer),
            .advice = "Fix it, or name the test in `exclude`."};
  }

  static std::optional<Finding> why_not_started(const ListedTest& test, const Program& program) {
    if (!is_folder(program.cwd))
      return failure(fmt::format("Its working folder {} does not exist.", shown_path(program.cwd)));
    if (!test.environment()) return failure("Its ENVIRONMENT_MODIFICATION is malformed.");
    for (const std::string& file : test.list("REQUIRED_FILES")) {
      if (!path_exists(join_path(program.cwd, file)))
        return failure(fmt::format("Its required file {} does not exist.", file));
    }
    return std::nullopt;
  }

  /// Tests that need the same share one, and so may run side by side.
  std::shared_ptr<const Fixture> fixture_for(const ListedTest& test, const TestsAround& around) {
    if (around.before.empty() && around.after.empty() && !test.is("RUN_SERIAL")) return nullptr;
    const auto steps_for = [&](const ListedTests& tests) {
      std::vector<Command> steps;
      for (const ListedTest* other : tests) {
        Program program = program_for(suite_, discovery_, *other);
        if (!program.unusable.empty() && around.required.contains(other))
          throw input_error(program.unusable);
        // Any other may fail, and so may also fail to start.
        if (program.command.empty()) program.command = {""};
        steps.push_back(native_command(suite_, program, program.command));
        steps.back().step_name = other->name;
      }
      return steps;
    };
    auto& fixture =
        fixtures_[{around.before, around.after, test.is("RUN_SERIAL") ? &test : nullptr}];
    if (!fixture)
      fixture =
          std::make_shared<Fixture>(Fixture{steps_for(around.before), steps_for(around.after)});
    return fixture;
  }

  /// The failure of a set-up that the test requires. A test that it only comes after may fail.
  std::optional<Finding> set_up(const Program& program, const TestsAround& around) {
    const auto first_failure = [&]() -> std::optional<Finding> {
      for (const ListedTest* other : around.before) {
        if (around.required.contains(other) && failures_.contains(other)) return failures_[other];
      }
      return std::nullopt;
    };
    if (first_failure()) return first_failure();
    executor_.switch_fixture(program.fixture, [&](size_t step, const Printed& answer) {
      // Only its first run finds the state that it would under CTest.
      const ListedTest* other = around.before[step];
      const std::string why =
          judged_.insert(other).second ? other->why_failed(answer, executor_) : "";
      if (!why.empty())
        failures_[other] =
            failure(fmt::format("Its set-up {} failed: {}.", other->name, why), answer);
      return !first_failure();
    });
    return first_failure();
  }

  /// Finds out how it ends, and whether it can run again on what it leaves behind.
  Outcome try_out(const ListedTest& test, Program& program) {
    const Command command = native_command(suite_, program, program.command);
    const Printed answer = run_and_read(command, executor_, Streams::joined);
    const std::string why = test.why_failed(answer, executor_);
    Outcome outcome{.skipped = test.was_skipped(answer, executor_)};
    if (!why.empty() && test.has_expectations()) {
      outcome.problem = failure(
          fmt::format("The test fails as {} judges it: {}.", title_of(discovery_.runner), why),
          answer);
    } else if (why.empty() && !outcome.skipped && answer.ending.code != 0) {
      program.exit_code = answer.ending.code;
      program.cases.clear();
    }
    if (!program.fixture) return outcome;
    if (why.empty() && !outcome.skipped) {
      const Printed again = run_and_read(command, executor_, Streams::joined);
      if (!again.ending.exited_with(answer.ending.code) ||
          !test.why_failed(again, executor_).empty())
        program.fixture = std::make_shared<Fixture>(
            Fixture{program.fixture->set_up, program.fixture->clean_up, true});
    }
    if (program.fixture->lasts_one_run) executor_.switch_fixture(nullptr);
    return outcome;
  }

  /// Each test links other libraries of the project, so no one list in the suite would do.
  void add_own_libraries(Program& program) {
    // Behind a wrapper, the executable is one of the arguments.
    const auto [known, is_new] = libraries_.try_emplace(files_named_by(program));
    for (const std::string& library :
         is_new ? linked_libraries(program, first_environment(suite_, program.env), executor_)
                : Strings()) {
      if (owner_of({.object = real_path(library)}, {},
                   project_folders(suite_.folder, program.executable)) == Owner::project)
        known->second.push_back(real_path(library));
    }
    program.own += known->second;
    if (known->second.empty() && is_script(program.executable)) program.own += built_libraries();
  }

  /// Nothing tells which of them a script's children will load.
  const Strings& built_libraries() {
    if (built_libraries_) return *built_libraries_;
    Strings& libraries = built_libraries_.emplace();
    for (const std::string& path : files_in(suite_.discovery.value().folder)) {
      if (path.ends_with(".so") || contains(file_name(path), ".so.")) libraries.push_back(path);
    }
    return libraries;
  }

  const Suite& suite_;
  const Discovery& discovery_;
  Executor& executor_;
  ListedTests runnable_;
  /// By the tests before and after, and by the test itself if it has RUN_SERIAL.
  std::map<std::tuple<ListedTests, ListedTests, const ListedTest*>, std::shared_ptr<const Fixture>>
      fixtures_;
  std::set<const ListedTest*> judged_;
  std::map<const ListedTest*, Finding> failures_;
  std::map<Strings, Strings> libraries_;
  std::optional<Strings> built_libraries_;
};

}  // namespace

Cases discovered_cases(const Suite& suite, const Strings& patterns, bool is_strict,
                       Executor& executor) {
  const Discovery& discovery = suite.discovery.value();
  const std::vector<ListedTest> tests = listed_tests(suite, executor);
  if (is_strict) require_patterns_match(discovery, tests);
  TestPrograms chosen = chosen_tests(suite, discovery, tests);
  if (chosen.empty())
    throw input_error(fmt::format(
        "{}: {} lists {} in {}, and `discover` chooses none{}", discovery.place,
        title_of(discovery.runner), count_of(tests.size(), "test"), shown_path(discovery.folder),
        tests.empty() ? "; the build may need an option that turns its tests on" : ""));

  std::set<std::string> named;
  for (const Program& program : suite.programs) named.insert(program.name);
  TestPreparer preparer(suite, discovery, tests, executor);
  Cases cases;
  for (auto& [program, test] : chosen) {
    if (named.contains(program.name)) continue;
    const bool is_wanted =
        program.unusable.empty() && (patterns.empty() || any_matches(patterns, {program.name}));
    cases.push_back(is_wanted ? preparer.prepare(*test, std::move(program))
                              : Case(std::move(program)));
  }
  // The runs that count must not find what these have left.
  executor.switch_fixture(nullptr);
  return cases;
}

}  // namespace samegrind
