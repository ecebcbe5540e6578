// What kind of project `init` has been given, and how its tests are built.
#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <algorithm>

#include "base/error.h"
#include "base/escape.h"
#include "base/files.h"
#include "base/lists.h"
#include "base/phrases.h"
#include "engine/libraries.h"
#include "engine/own_code.h"
#include "runs/cases/cases.h"
#include "suite/loader.h"
#include "tools/init/starter.h"

namespace samegrind {
namespace {

Strings libraries_of_the_project(const Suite& suite, Executor& executor) {
  Strings own;
  for (const std::string& library : linked_libraries(suite.programs[0], {}, executor)) {
    const std::string path =
        join_path(real_path(parent_folder(library)), std::string(file_name(library)));
    if (owner_of({.object = path}, {},
                 project_folders(suite.folder, suite.programs[0].executable)) != Owner::project)
      continue;
    const std::string relative = relative_path(path, suite.folder);
    own.push_back(contains(relative, "/") ? relative : "./" + relative);
  }
  return own;
}

void build(const Starter& starter, CommandRunner& runner) {
  for (const Strings& words : starter.build.value()) {
    const Printed answer = run_tool(runner, words, real_path("."));
    if (!answer.succeeded())
      throw input_error(fmt::format("the project does not build: `{}` {}\n{}", shell_words(words),
                                    describe(answer.ending),
                                    join(last_words_of_tool(answer), "\n")));
  }
}

bool tracks(const Starter& starter, const Strings& patterns) {
  return std::ranges::any_of(starter.tracked_files, [&](const std::string& path) {
    return std::ranges::any_of(
        patterns, [&](const std::string& pattern) { return matches_glob(pattern, "/" + path); });
  });
}

bool is_optimised_with_lines(const std::string& folder) {
  std::map<std::string, nlohmann::json> options;
  for (const nlohmann::json& option : nlohmann::json::parse(
           read_file(folder + "/meson-info/intro-buildoptions.json"), nullptr, false)) {
    if (option.is_object())
      options[option.value("name", "")] = option.value("value", nlohmann::json());
  }
  return options["debug"] == true && options["optimization"] != "0" &&
         options["optimization"] != "plain";
}

/// `configured` is the user's build folder, if there is one. It is left as it is.
void take_meson(Starter& starter, const std::string& sources, const std::string& configured,
                CommandRunner& runner) {
  const bool fits = !configured.empty() && is_optimised_with_lines(configured);
  starter.runner = TestRunner::meson;
  starter.tests = fits ? configured : own_build_folder;
  starter.build = meson_setup_like(starter.tests, configured,
                                   fits ? Strings() : Strings{"--buildtype=debugoptimized"});
  if (sources != ".") starter.build->at(0).push_back(sources);
  build(starter, runner);
}

Strings cargo_benches(const std::string& folder, CommandRunner& runner) {
  const Printed answer = run_tool(runner, split("cargo metadata --no-deps --format-version 1", " "),
                                  real_path(folder));
  nlohmann::json metadata = nlohmann::json::parse(answer.succeeded() ? answer.output : "{}");
  Strings names;
  for (const nlohmann::json& package : metadata["packages"]) {
    for (const nlohmann::json& target : package.at("targets")) {
      if (target.at("kind").at(0) == "bench") add_once(names, target.at("name"));
    }
  }
  return names;
}

void take_cargo(Starter& starter, const std::string& folder, CommandRunner& runner) {
  starter.runner = TestRunner::cargo;
  starter.tests = folder;
  Strings words = usual_build(TestRunner::cargo, folder);
  const auto builds = [&](const Strings& command) {
    return run_tool(runner, command, real_path(".")).succeeded();
  };
  starter.build = {words};
  if (builds(words)) return;
  // The benchmarks of libtest need a nightly compiler.
  std::erase(words, "--benches");
  starter.build = {words};
  build(starter, runner);
  Strings left_out;
  for (const std::string& bench : cargo_benches(folder, runner)) {
    if (builds(words + Strings{"--bench", bench})) {
      words += Strings{"--bench", bench};
    } else {
      left_out.push_back(bench);
    }
  }
  starter.build = {words};
  if (!left_out.empty())
    starter.remarks.push_back(
        "The suite leaves out the benchmarks that do not build: " + list_of(left_out) + ".");
}

void take_go(Starter& starter, const std::string& folder, CommandRunner& runner) {
  starter.runner = TestRunner::go;
  starter.tests = (folder == "." ? "." : "./" + folder) + "/...";
  starter.build = {usual_build(TestRunner::go, folder)};
  build(starter, runner);
}

/// Only extensions need one.
void guess_python_build(Starter& starter, const std::string& interpreter, CommandRunner& runner) {
  if (!tracks(starter, {"*.c", "*.cc", "*.cpp", "*.pyx", "*.rs"})) {
    starter.build.emplace();
  } else if (contains_any(read_file_or_nothing("setup.py"), {"Extension", "ext_modules"})) {
    starter.build = {{interpreter, "setup.py", "build_ext", "--inplace", "--debug", "--force"}};
  } else {
    starter.build = guess_build(".", runner);
  }
  if (starter.build) build(starter, runner);
}

void take_pytest(Starter& starter, const std::string& folder, CommandRunner& runner) {
  for (const std::string interpreter :
       {".venv/bin/python", "venv/bin/python", "python3", "/usr/bin/python3"}) {
    if (!run_tool(runner, {interpreter, "-c", "import pytest"}, real_path(".")).succeeded())
      continue;
    starter.command =
        Strings{interpreter, "-m", "pytest"} + (folder == "." ? Strings() : Strings{folder});
    starter.name = starter.cases = "pytest";
    return guess_python_build(starter, interpreter, runner);
  }
  throw input_error(
      "the project has tests in Python, but neither .venv nor python3 has pytest; install it, or "
      "name the interpreter: "
      "samegrind init -- PYTHON -m pytest");
}

/// The folder itself, or else the first in it, that passes the test; empty if none does.
std::string build_folder_in(const std::string& folder, bool (*is_configured)(const std::string&)) {
  for (const std::string& name : Strings{".", "build"} + list_folder(folder)) {
    std::string path = normal_path(shown_path(real_path(join_path(folder, name))));
    if (name != own_build_folder && is_configured(path)) return path;
  }
  return "";
}

/// The name of such a file has a hash that changes with the version of its package.
bool is_cargos_test(const std::string& path) {
  return is_file("Cargo.toml") && matches_glob("target/*/deps/*-*", normal_path(shown_path(path)));
}

void take_cargos_test(Starter& starter, Executor& executor) {
  const auto stem_of = [](const std::string& path) {
    return std::string(file_name(path.substr(0, path.rfind('-'))));
  };
  take_cargo(starter, ".", executor);
  for (const Case& test : discovered_cases(parse_suite(starter_suite(starter), default_suite, {}),
                                           {}, false, executor)) {
    if (stem_of(test.program->executable) == stem_of(starter.command[0]))
      starter.names.push_back(test.program->name);
  }
  starter.arguments.assign(starter.command.begin() + 1, starter.command.end());
}

}  // namespace

void take_project(Starter& starter, const std::string& folder, Executor& executor) {
  const auto has = [&](const char* name) { return is_file(join_path(folder, name)); };
  const bool has_pytests =
      tracks(starter, {"*/test_*.py", "*_test.py"}) || has("conftest.py") || has("pytest.ini") ||
      (starter.tracked_files.empty() && (has("pyproject.toml") || has("setup.py")));
  const bool is_package =
      has("setup.py") ||
      contains(read_file_or_nothing(folder + "/pyproject.toml"), "[build-system]");
  const std::string meson = build_folder_in(folder, is_meson_folder);
  const std::string cmake = build_folder_in(folder, is_ctest_folder);
  if (meson == folder)
    return take_meson(starter, has("meson.build") ? folder : ".", meson, executor);
  if (cmake != folder) {
    if (has_pytests && is_package) return take_pytest(starter, folder, executor);
    if (has("Cargo.toml")) return take_cargo(starter, folder, executor);
    if (has("go.mod")) return take_go(starter, folder, executor);
    if (has("meson.build") && (cmake.empty() || !meson.empty()))
      return take_meson(starter, folder, meson, executor);
  }
  if (!cmake.empty()) {
    starter.runner = TestRunner::ctest;
    starter.tests = cmake;
    starter.build = guess_build(join_path(cmake, "CMakeCache.txt"), executor);
    return;
  }
  if (has("CMakeLists.txt") || has("CMakeCache.txt"))
    throw input_error(folder +
                      " has no CTestTestfile.cmake; configure the project with its tests on and "
                      "build it, or give a command after --");
  if (has_pytests) return take_pytest(starter, folder, executor);
  throw input_error(folder +
                    " has no project of CMake, Meson, Cargo, Go or pytest; give a command instead: "
                    "samegrind init -- CMD...");
}

void take_command(Starter& starter, Executor& executor) {
  const bool is_gate = starter.level == GoldenLevel::total;
  if (is_gate && starter.existing.empty() && is_cargos_test(starter.command[0]))
    return take_cargos_test(starter, executor);
  const Suite suite = suite_for_command(starter.command);
  starter.own = libraries_of_the_project(suite, executor);
  const std::vector<const Harness*> found = harnesses_of(suite.programs[0], executor.symbolizer());
  if (found.size() == 1 && is_gate) starter.cases = found[0]->name;
  // The runners that old versions of Unity generate show nothing of their tests.
  if (!starter.cases.empty() && found[0]->if_empty == Harness::IfEmpty::whole) {
    Program program = suite.programs[0];
    program.cases = starter.cases;
    Answers answers;
    if (tests_of(suite, Case(program), executor, answers).at(0).problem) starter.cases.clear();
  }
  if (!is_gate || !starter.existing.empty()) return;
  if (starter.cases != "pytest") {
    starter.build = guess_build(starter.command[0], executor);
    return;
  }
  starter.name = "pytest";
  guess_python_build(
      starter, contains(file_name(starter.command[0]), "python") ? starter.command[0] : "python3",
      executor);
}

}  // namespace samegrind
