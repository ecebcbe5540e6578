#include "units/ctest.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "base/error.h"
#include "base/files.h"
#include "base/phrases.h"
#include "measure/libraries.h"
#include "measure/own_code.h"
#include "suite/programs.h"
#include "suite/selection.h"
#include "units/ctest_tests.h"
#include "units/native.h"

namespace samegrind {

namespace {

bool any_matches(const Strings& patterns, const Strings& texts) {
  return std::any_of(patterns.begin(), patterns.end(), [&](const std::string& pattern) {
    return std::any_of(texts.begin(), texts.end(),
                       [&](const std::string& text) { return matches_glob(pattern, text); });
  });
}

/// A fixture's tests are no workload, nor are CMake's own tools for files, and a test that our
/// CMake function made would run us again.
bool is_chosen(const Discovery& discovery, const CtestTest& test) {
  const Strings labels = test.list("LABELS");
  return !test.is("DISABLED") && !is_among("samegrind", labels) &&
         is_among(test.cmake_tool(), {"", "env", "chdir", "time"}) &&
         test.list("FIXTURES_SETUP").empty() && test.list("FIXTURES_CLEANUP").empty() &&
         (discovery.names.empty() || any_matches(discovery.names, {test.name})) &&
         (discovery.labels.empty() || any_matches(discovery.labels, labels)) &&
         !any_matches(discovery.exclude, {test.name}) &&
         !any_matches(discovery.exclude_labels, labels);
}

/// A pattern that chooses nothing is most likely mistyped, and would leave tests ungated.
void require_patterns_match(const Discovery& discovery, const std::vector<CtestTest>& tests) {
  Strings names;
  std::set<std::string> labels;
  for (const CtestTest& test : tests) {
    names.push_back(test.name);
    for (const std::string& label : test.list("LABELS")) labels.insert(label);
  }
  const auto require = [&](const Strings& patterns, const Strings& known, const char* what) {
    for (const std::string& pattern : patterns) {
      if (!any_matches({pattern}, known))
        throw input_error(fmt::format("{}: no test of CTest has the {} {}{}", discovery.place, what,
                                      in_quotes(pattern), suggestion(pattern, known)));
    }
  };
  require(discovery.names, names, "name");
  require(discovery.labels, {labels.begin(), labels.end()}, "label");
}

Program program_for(const Suite& suite, const Discovery& discovery, const CtestTest& test) {
  Program program = discovery.defaults;
  program.name = test.name;
  program.command = test.command;
  const Strings folder = test.list("WORKING_DIRECTORY");
  program.cwd =
      real_path(folder.empty() ? discovery.folder : join_path(discovery.folder, folder[0]));
  program.env.merge(test.environment());
  if (program.command.empty()) {
    program.unusable = fmt::format(
        "{}: CTest finds no executable for the test {}; build it, or name it in `exclude`",
        discovery.place, in_quotes(test.name));
    return program;
  }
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

using TestPrograms = std::vector<std::pair<Program, const CtestTest*>>;

TestPrograms chosen_tests(const Suite& suite, const Discovery& discovery,
                          const std::vector<CtestTest>& tests) {
  TestPrograms chosen;
  std::map<std::string, unsigned> seen;
  for (const CtestTest& test : tests) {
    if (!is_chosen(discovery, test)) continue;
    Program& program = chosen.emplace_back(program_for(suite, discovery, test), &test).first;
    // Tests of different folders may share a name.
    if (const unsigned count = ++seen[test.name]; count > 1)
      program.name += fmt::format(" ({})", count);
  }
  return chosen;
}

/// Does for a test what CTest would do around it.
class TestPreparer {
 public:
  TestPreparer(const Suite& suite, const Discovery& discovery, const std::vector<CtestTest>& tests,
               CommandRunner& runner)
      : suite_(suite), discovery_(discovery), tests_(tests), runner_(runner) {}

  void prepare(const CtestTest& test, Program& program) {
    if (const std::optional<Finding> failure = set_up(test)) {
      program.problem = failure;
      return;
    }
    if (!is_folder(program.cwd)) {
      program.problem = failure(
          fmt::format("Its working folder {} does not exist.", shown_path(program.cwd)), {});
      return;
    }
    add_own_libraries(program);
    if (is_system_program(program.executable))
      program.notices.push_back(
          fmt::format("its total includes the work of {} itself", file_name(program.executable)));
    if (!test.has_expectations()) return;
    const Printed answer = run_natively(suite_, program, program.command, runner_, Streams::joined);
    if (test.was_skipped(answer)) {
      program.skipped = true;
    } else if (const std::string why = test.why_failed(answer); !why.empty()) {
      program.problem = failure("The test fails as CTest judges it: " + why + ".", answer);
    } else if (answer.ending.code != 0) {
      program.exit_code = answer.ending.code;
      program.cases.clear();
    }
  }

 private:
  static Finding failure(std::string message, const Printed& answer) {
    return {.message = std::move(message),
            .details = last_words_of(answer),
            .advice = "Fix it, or name the test in `exclude`."};
  }

  /// Each set-up runs once.
  std::optional<Finding> set_up(const CtestTest& test) {
    const Strings required = test.list("FIXTURES_REQUIRED");
    for (size_t i = 0; i < tests_.size() && !required.empty(); ++i) {
      const CtestTest& other = tests_[i];
      if (other.is("DISABLED") || !any_matches(required, other.list("FIXTURES_SETUP"))) continue;
      const auto [known, is_new] = set_ups_.try_emplace(&other);
      if (is_new) known->second = set_up(other);
      if (is_new && !known->second) {
        const Program program = program_for(suite_, discovery_, other);
        if (!program.unusable.empty()) throw input_error(program.unusable);
        const Printed answer =
            run_natively(suite_, program, program.command, runner_, Streams::joined);
        if (const std::string why = other.why_failed(answer); !why.empty())
          known->second =
              failure(fmt::format("Its set-up {} failed: {}.", other.name, why), answer);
      }
      if (known->second) return known->second;
    }
    return std::nullopt;
  }

  /// Each test links other libraries of the project, so no one list in the suite would do.
  void add_own_libraries(Program& program) {
    // Behind a wrapper, the executable is one of the arguments.
    const auto [known, is_new] = libraries_.try_emplace(files_named_by(program));
    for (const std::string& library :
         is_new ? linked_libraries(program, first_environment(suite_, program.env), runner_)
                : Strings()) {
      if (is_in_project(real_path(library), suite_.folder, program.executable))
        known->second.push_back(real_path(library));
    }
    program.own.insert(program.own.end(), known->second.begin(), known->second.end());
  }

  const Suite& suite_;
  const Discovery& discovery_;
  const std::vector<CtestTest>& tests_;
  CommandRunner& runner_;
  std::map<const CtestTest*, std::optional<Finding>> set_ups_;
  std::map<Strings, Strings> libraries_;
};

}  // namespace

bool is_ctest_folder(const std::string& folder) {
  return is_file(join_path(folder, "CTestTestfile.cmake"));
}

void add_ctest_programs(Suite& suite, const Strings& patterns, bool is_strict,
                        CommandRunner& runner) {
  const Discovery& discovery = suite.discovery.value();
  const std::vector<CtestTest> tests = ctest_tests(discovery, runner);
  if (is_strict) require_patterns_match(discovery, tests);
  TestPrograms chosen = chosen_tests(suite, discovery, tests);
  if (chosen.empty())
    throw input_error(fmt::format("{}: CTest lists {} in {}, and `discover` chooses none",
                                  discovery.place, count_of(tests.size(), "test"),
                                  shown_path(discovery.folder)));

  std::set<std::string> named;
  for (const Program& program : suite.programs) named.insert(program.name);
  TestPreparer preparer(suite, discovery, tests, runner);
  for (auto& [program, test] : chosen) {
    if (named.contains(program.name)) continue;
    if (program.unusable.empty() && (patterns.empty() || any_matches(patterns, {program.name})))
      preparer.prepare(*test, program);
    suite.programs.push_back(std::move(program));
  }
}

}  // namespace samegrind
