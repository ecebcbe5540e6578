// Asks a test runner for a project's tests. CTest is asked here.
#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <algorithm>

#include "base/error.h"
#include "base/escape.h"
#include "base/files.h"
#include "runs/cases/cases.h"
#include "runs/cases/listed_tests.h"

namespace samegrind {
namespace {

Strings texts_in(const nlohmann::json& value) {
  Strings texts;
  for (const nlohmann::json& item : value)
    texts.push_back(item.is_string() ? item.get<std::string>() : item.dump());
  return texts;
}

/// CMake names an instance of a GoogleTest case after its parameter, and if that holds a pointer,
/// the name changes with every link. The harness's own name, with the instance's number, lasts.
void steady_name(ListedTest& test) {
  constexpr std::string_view option = "--gtest_filter=";
  if (!contains(test.name, "-byte object <") && !contains(test.name, "0x")) return;
  for (const std::string& word : test.command) {
    const size_t number = word.rfind('/');
    if (!word.starts_with(option) || number == std::string::npos) continue;
    const std::string stem = word.substr(option.size(), number + 1 - option.size());
    if (const size_t at = test.name.find(stem); at != std::string::npos)
      test.name = test.name.substr(0, at) + word.substr(option.size());
  }
}

/// `cmake -E env A=b COMMAND` would put all of CMake's start-up into the total.
void unwrap_environment(ListedTest& test) {
  if (test.cmake_tool() != "env") return;
  Strings changes = test.list("ENVIRONMENT_MODIFICATION");
  auto word = test.command.begin() + 3;
  for (; word != test.command.end() && contains(*word, "=") && !word->starts_with('-'); ++word)
    changes.push_back(std::string(*word).insert(word->find('=') + 1, "set:"));
  if (word != test.command.end() && *word == "--") ++word;
  if (word == test.command.end() || !word->starts_with('/')) return;
  test.command.erase(test.command.begin(), word);
  test.properties["ENVIRONMENT_MODIFICATION"] = changes;
}

std::vector<ListedTest> ctest_tests(const Suite& suite, CommandRunner& runner) {
  const Discovery& discovery = suite.discovery.value();
  const std::string folder = shown_path(discovery.folder);
  if (!is_ctest_folder(discovery.folder))
    throw input_error(fmt::format(
        "{}: {} has no CTestTestfile.cmake; configure and build the project with its tests on",
        discovery.place, folder));

  Strings words = {"ctest", "--show-only=json-v1"};
  if (!discovery.config.empty()) words.insert(words.end(), {"-C", discovery.config});
  const Printed answer = run_tool(runner, words, discovery.folder);
  // It first complains of each expression that it cannot compile.
  const size_t start = std::min(("\n" + answer.output).find("\n{"), answer.output.size());
  const nlohmann::json json = nlohmann::json::parse(answer.output.substr(start), nullptr, false);
  if (!answer.ending.exited_with(0) || !json.is_object())
    throw input_error(fmt::format("{}: ctest {} in {} and listed no tests\n{}", discovery.place,
                                  describe(answer.ending), folder,
                                  join(last_words_of({.errors = answer.errors}), "\n")));

  std::vector<ListedTest> tests;
  const nlohmann::json none = nlohmann::json::array();
  for (const nlohmann::json& entry : json.value("tests", none)) {
    ListedTest& test = tests.emplace_back(
        ListedTest{entry.value("name", ""), texts_in(entry.value("command", none))});
    for (const nlohmann::json& property : entry.value("properties", none))
      test.properties[property.value("name", "")] = texts_in(property.value("value", none));
    steady_name(test);
    unwrap_environment(test);
  }
  return tests;
}

}  // namespace

std::string output_of(const Suite& suite, const Strings& words, const std::string& folder,
                      CommandRunner& runner) {
  const Printed answer = run_tool(runner, words, folder);
  if (answer.succeeded()) return answer.output;
  throw input_error(suite.without_secrets(
      fmt::format("{}: `{}` {}\n{}", suite.discovery.value().place, shell_words(words),
                  describe(answer.ending), join(last_words_of_tool(answer), "\n"))));
}

bool is_ctest_folder(const std::string& folder) {
  return is_file(join_path(folder, "CTestTestfile.cmake"));
}

std::vector<ListedTest> listed_tests(const Suite& suite, CommandRunner& runner) try {
  constexpr std::array listers = {ctest_tests, meson_tests, cargo_tests, go_tests};
  const Discovery& discovery = suite.discovery.value();
  const std::string tool = name_of(discovery.runner);
  if (!find_on_path(tool))
    throw machine_error(fmt::format("`discover` needs {}, which is not on PATH", tool));
  return listers.at(static_cast<size_t>(discovery.runner))(suite, runner);
} catch (const nlohmann::json::exception& error) {
  throw input_error(fmt::format("{}: the list of tests is malformed: {}",
                                suite.discovery.value().place, error.what()));
}

}  // namespace samegrind
