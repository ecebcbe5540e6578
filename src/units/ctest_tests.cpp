#include "units/ctest_tests.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>
#include <regex.h>

#include <algorithm>

#include "base/error.h"
#include "base/files.h"
#include "base/keys.h"
#include "base/phrases.h"
#include "units/ctest.h"
#include "units/native.h"

namespace samegrind {

namespace {

/// The first of the expressions that the output matches; empty if none does.
std::string first_match(const Strings& expressions, const Printed& answer) {
  const std::string printed = replace_all(answer.output, {"\0", 1}, "");
  for (const std::string& expression : expressions) {
    regex_t compiled;
    if (regcomp(&compiled, expression.c_str(), REG_EXTENDED | REG_NOSUB) != 0) continue;
    const bool matches = regexec(&compiled, printed.c_str(), 0, nullptr, 0) == 0;
    regfree(&compiled);
    if (matches) return expression;
  }
  return "";
}

/// One entry of ENVIRONMENT_MODIFICATION: "NAME=path_list_prepend:VALUE".
void modify(const std::string& entry, const Variables& original, Variables& variables) {
  const size_t equals = entry.find('=');
  const size_t colon = entry.find(':', equals);
  if (colon == std::string::npos) return;
  const std::string name = entry.substr(0, equals);
  const std::string operation = entry.substr(equals + 1, colon - equals - 1);
  const std::string value = entry.substr(colon + 1);
  if (operation == "unset" || operation == "reset") {
    variables.erase(name);
    if (operation == "reset" && original.contains(name)) variables[name] = original.at(name);
    return;
  }
  std::string& text =
      variables.try_emplace(name, name == "PATH" ? "/usr/bin:/bin" : "").first->second;
  const char* separator = text.empty() || operation.starts_with("string_") ? ""
                          : operation.starts_with("path_")                 ? ":"
                                                                           : ";";
  text = operation == "set"               ? value
         : operation.ends_with("prepend") ? value + separator + text
                                          : text + separator + value;
}

Strings texts_in(const nlohmann::json& value) {
  Strings texts;
  for (const nlohmann::json& item : value)
    texts.push_back(item.is_string() ? item.get<std::string>() : item.dump());
  return texts;
}

/// CMake names an instance of a GoogleTest case after its parameter, and if that holds a pointer,
/// the name changes with every link. The harness's own name, with the instance's number, lasts.
void steady_name(CtestTest& test) {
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
void unwrap_environment(CtestTest& test) {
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

}  // namespace

std::string CtestTest::cmake_tool() const {
  return command.size() > 2 && file_name(command[0]) == "cmake" && command[1] == "-E" ? command[2]
                                                                                      : "";
}

Strings CtestTest::list(const std::string& property) const {
  return value_or_empty(properties, property);
}

Variables CtestTest::environment() const {
  Variables original;
  for (const std::string& entry : list("ENVIRONMENT")) {
    if (contains(entry, "="))
      original[entry.substr(0, entry.find('='))] = entry.substr(entry.find('=') + 1);
  }
  Variables variables = original;
  for (const std::string& entry : list("ENVIRONMENT_MODIFICATION"))
    modify(entry, original, variables);
  return variables;
}

bool CtestTest::has_expectations() const {
  return is("WILL_FAIL") || properties.contains("PASS_REGULAR_EXPRESSION") ||
         properties.contains("FAIL_REGULAR_EXPRESSION") ||
         properties.contains("SKIP_REGULAR_EXPRESSION") || properties.contains("SKIP_RETURN_CODE");
}

bool CtestTest::was_skipped(const Printed& answer) const {
  return answer.ending.kind == Ending::Kind::exited &&
         (is_among(std::to_string(answer.ending.code), list("SKIP_RETURN_CODE")) ||
          !first_match(list("SKIP_REGULAR_EXPRESSION"), answer).empty());
}

std::string CtestTest::why_failed(const Printed& answer) const {
  if (answer.ending.kind != Ending::Kind::exited) return "it " + describe(answer.ending);
  const Strings required = list("PASS_REGULAR_EXPRESSION");
  const std::string forbidden = first_match(list("FAIL_REGULAR_EXPRESSION"), answer);
  std::string why;
  if (!forbidden.empty()) {
    why = "its output matches " + in_quotes(forbidden);
  } else if (!required.empty() && first_match(required, answer).empty()) {
    why = "its output does not match " + in_quotes(required[0]);
  } else if (required.empty() && answer.ending.code != 0) {
    why = "it " + describe(answer.ending);
  }
  if (!is("WILL_FAIL")) return why;
  return why.empty() ? "it passed, although it has WILL_FAIL" : "";
}

std::vector<CtestTest> ctest_tests(const Discovery& discovery, CommandRunner& runner) {
  const std::string folder = shown_path(discovery.folder);
  if (!is_ctest_folder(discovery.folder))
    throw input_error(fmt::format(
        "{}: {} has no CTestTestfile.cmake; configure and build the project with its tests on",
        discovery.place, folder));
  if (!find_on_path("ctest"))
    throw machine_error("`discover` needs ctest, which is not on PATH; it comes with CMake");

  Strings words = {"ctest", "--show-only=json-v1"};
  if (!discovery.config.empty()) words.insert(words.end(), {"-C", discovery.config});
  const Printed answer = run_tool(runner, words, discovery.folder);
  const nlohmann::json json = nlohmann::json::parse(answer.output, nullptr, false);
  if (!answer.ending.exited_with(0) || !json.is_object())
    throw input_error(fmt::format("{}: ctest {} in {} and listed no tests\n{}", discovery.place,
                                  describe(answer.ending), folder,
                                  join(last_words_of({.errors = answer.errors}), "\n")));

  std::vector<CtestTest> tests;
  const nlohmann::json none = nlohmann::json::array();
  for (const nlohmann::json& entry : json.value("tests", none)) {
    CtestTest& test = tests.emplace_back(
        CtestTest{entry.value("name", ""), texts_in(entry.value("command", none))});
    for (const nlohmann::json& property : entry.value("properties", none))
      test.properties[property.value("name", "")] = texts_in(property.value("value", none));
    steady_name(test);
    unwrap_environment(test);
  }
  return tests;
}

}  // namespace samegrind
