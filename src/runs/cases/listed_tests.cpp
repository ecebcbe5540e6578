#include "runs/cases/listed_tests.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/error.h"
#include "base/files.h"
#include "base/keys.h"
#include "base/phrases.h"
#include "base/temporary.h"
#include "engine/valgrind/environment.h"
#include "runs/cases/cases.h"

namespace samegrind {

namespace {

/// CTest reads a test's output by lines, which a zero byte also ends, and takes out its own tags.
std::string as_ctest_reads(const std::string& output) {
  const std::string lines = replace_all(output, {"\0", 1}, "\n");
  std::string text;
  for (std::string_view rest = lines; !rest.empty();) {
    std::string line(take_line(rest));
    line.erase(line.find_last_not_of('\r') + 1);
    if (!matches_glob("*<CTestDetails>*</CTestDetails>*", line) &&
        !matches_glob("*<CTestLabel>*</CTestLabel>*", line))
      text += line + "\n";
  }
  return text;
}

/// The text that an expression stands for, unless it has an operator.
std::optional<std::string> plain_text_of(const std::string& expression) {
  std::string text;
  for (size_t i = 0; i < expression.size(); ++i) {
    const bool is_escape = expression[i] == '\\' && i + 1 < expression.size();
    if (!is_escape && contains("^$.[()|?+*\\", expression.substr(i, 1))) return std::nullopt;
    text += expression[is_escape ? ++i : i];
  }
  return text;
}

/// The first of the expressions that the output matches; empty if none does. CMake is asked, since
/// no library has its dialect, whose limits also change with its version. As in CTest, an
/// expression that it cannot compile matches nothing.
std::string first_match(const Strings& expressions, const Printed& answer, CommandRunner& runner) {
  for (const std::string& expression : expressions) {
    const std::string output = as_ctest_reads(answer.output);
    // `gtest_discover_tests` gives each of thousands of tests one of these.
    if (const auto text = plain_text_of(expression)) {
      if (contains(output, *text)) return expression;
      continue;
    }
    const TemporaryFolder folder;
    write_scratch_file(folder.path() + "/output", output);
    write_scratch_file(folder.path() + "/match.cmake", R"(cmake_policy(SET CMP0054 NEW)
file(READ output text)
if(text MATCHES "$ENV{SAMEGRIND_EXPRESSION}")
  message(STATUS matches)
endif()
)");
    const Printed said = run_tool(runner, {"cmake", "-P", "match.cmake"}, folder.path(),
                                  {"SAMEGRIND_EXPRESSION=" + expression});
    if (contains(said.output, "-- matches")) return expression;
    if (!said.succeeded() && !contains(said.output, "RegularExpression::compile"))
      throw machine_error(fmt::format("cmake {} as it looked for {} in a test's output",
                                      describe(said.ending), in_quotes(expression)));
  }
  return "";
}

/// Variables by name, with no value for one that is unset.
using Changes = std::map<std::string, std::optional<std::string>>;

/// Applies one entry of ENVIRONMENT_MODIFICATION, such as "NAME=path_list_prepend:VALUE", to the
/// `changes` that have been made to `original`. Returns false if it is malformed.
bool modify(const std::string& entry, const Changes& original, Changes& changes) {
  const size_t equals = entry.find('=');
  const size_t colon = entry.find(':', equals);
  if (colon == std::string::npos) return false;
  const std::string name = entry.substr(0, equals);
  const std::string operation = entry.substr(equals + 1, colon - equals - 1);
  const std::string value = entry.substr(colon + 1);
  if (operation == "reset") {
    changes.erase(name);
    return true;
  }
  if (operation == "set" || operation == "unset") {
    changes[name] = operation == "set" ? std::optional(value) : std::nullopt;
    return true;
  }
  const std::string text = changes[name].value_or(value_or_empty(original, name).value_or(""));
  for (const auto& [kind, separator] :
       Variables{{"string", ""}, {"path_list", ":"}, {"cmake_list", ";"}}) {
    const std::string between = text.empty() ? "" : separator;
    if (operation != kind + "_append" && operation != kind + "_prepend") continue;
    changes[name] =
        join(operation.ends_with("_append") ? Strings{text, value} : Strings{value, text}, between);
    return true;
  }
  return false;
}

/// Those of the tests whose `property` names a fixture that `test` requires.
ListedTests fixture_tests(const ListedTest& test, const char* property, const ListedTests& tests) {
  ListedTests found;
  for (const std::string& fixture : test.list("FIXTURES_REQUIRED")) {
    std::ranges::copy_if(tests, std::back_inserter(found), [&](const ListedTest* other) {
      return is_among(fixture, other->list(property));
    });
  }
  return found;
}

/// Adds those of the tests that `test` DEPENDS on, each after its own. CTest's listing has the
/// order that fixtures need in that property too.
void add_earlier(const ListedTest& test, const ListedTests& tests,
                 std::set<const ListedTest*>& seen, ListedTests& order) {
  const Strings names = test.list("DEPENDS");
  for (size_t i = 0; i < tests.size() && !names.empty(); ++i) {
    if (!is_among(tests[i]->name, names) || !seen.insert(tests[i]).second) continue;
    add_earlier(*tests[i], tests, seen, order);
    order.push_back(tests[i]);
  }
}

}  // namespace

TestsAround tests_around(const ListedTest& test, const ListedTests& tests) {
  TestsAround around;
  std::set<const ListedTest*> seen = {&test};
  add_earlier(test, tests, seen, around.before);
  for (ListedTests open = {&test}; !open.empty();) {
    const ListedTest* next = open.back();
    open.pop_back();
    for (const ListedTest* set_up : fixture_tests(*next, "FIXTURES_SETUP", tests)) {
      if (around.required.insert(set_up).second) open.push_back(set_up);
    }
  }
  // A clean-up may itself require a fixture, which then has a clean-up of its own.
  ListedTests users = around.before;
  users.push_back(&test);
  ListedTests clean_ups;
  for (size_t i = 0; i < users.size(); ++i) {
    for (const char* property : {"FIXTURES_SETUP", "FIXTURES_CLEANUP"}) {
      for (const ListedTest* other : fixture_tests(*users[i], property, tests)) {
        if (!seen.insert(other).second) continue;
        users.push_back(other);
        clean_ups.push_back(other);
      }
    }
  }
  ListedTest end;
  for (const ListedTest* other : clean_ups) end.properties["DEPENDS"].push_back(other->name);
  seen.clear();
  add_earlier(end, clean_ups, seen, around.after);
  return around;
}

std::string ListedTest::cmake_tool() const {
  return command.size() > 2 && file_name(command[0]) == "cmake" && command[1] == "-E" ? command[2]
                                                                                      : "";
}

Strings ListedTest::list(const std::string& property) const {
  return value_or_empty(properties, property);
}

std::optional<Variables> ListedTest::environment() const {
  Changes given;
  for (const std::string& entry : list("ENVIRONMENT")) {
    const size_t equals = entry.find('=');
    given[entry.substr(0, equals)] =
        equals == std::string::npos ? std::nullopt : std::optional(entry.substr(equals + 1));
  }
  const Variables usual = repeatable_variables();
  Changes original = given;
  original.insert(usual.begin(), usual.end());
  Changes changes;
  for (const std::string& entry : list("ENVIRONMENT_MODIFICATION")) {
    if (!modify(entry, original, changes)) return std::nullopt;
  }
  changes.merge(given);
  Variables variables;
  for (const auto& [variable, value] : changes) {
    if (value) variables[variable] = *value;
    if (!value && usual.contains(variable)) variables[unset_key(variable)] = "";
    // The usual LC_ALL would overrule the locale that the test asks for.
    if (value && (variable == "LANG" || variable.starts_with("LC_")) && !changes.contains("LC_ALL"))
      variables[unset_key("LC_ALL")] = "";
  }
  return variables;
}

bool ListedTest::has_expectations() const {
  return is("WILL_FAIL") || properties.contains("PASS_REGULAR_EXPRESSION") ||
         properties.contains("FAIL_REGULAR_EXPRESSION") ||
         properties.contains("SKIP_REGULAR_EXPRESSION") || properties.contains("SKIP_RETURN_CODE");
}

bool ListedTest::only_expects_googletests_skip() const {
  ListedTest rest = *this;
  rest.properties.erase("SKIP_REGULAR_EXPRESSION");
  return list("SKIP_REGULAR_EXPRESSION") == Strings{R"(\[  SKIPPED \])"} &&
         !rest.has_expectations();
}

bool ListedTest::was_skipped(const Printed& answer, CommandRunner& runner) const {
  return answer.ending.kind == Ending::Kind::exited &&
         (is_among(std::to_string(answer.ending.code), list("SKIP_RETURN_CODE")) ||
          !first_match(list("SKIP_REGULAR_EXPRESSION"), answer, runner).empty());
}

std::string ListedTest::why_failed(const Printed& answer, CommandRunner& runner) const {
  if (answer.ending.kind != Ending::Kind::exited) return "it " + describe(answer.ending);
  const Strings required = list("PASS_REGULAR_EXPRESSION");
  const std::string forbidden = first_match(list("FAIL_REGULAR_EXPRESSION"), answer, runner);
  std::string why;
  if (!forbidden.empty()) {
    why = "its output matches " + in_quotes(forbidden);
  } else if (!required.empty() && first_match(required, answer, runner).empty()) {
    why = "its output does not match " + in_quotes(required[0]);
  } else if (required.empty() && answer.ending.code != 0) {
    why = "it " + describe(answer.ending);
  }
  if (is("WILL_FAIL")) why = why.empty() ? "it passed, although it has WILL_FAIL" : "";
  return why.empty() || was_skipped(answer, runner) ? "" : why;
}

}  // namespace samegrind
