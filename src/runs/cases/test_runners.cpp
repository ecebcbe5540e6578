// Asks CTest, Meson, Cargo or Go for a project's tests. The last three build them first, as their
// own commands for testing do.
#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <algorithm>

#include "base/error.h"
#include "base/escape.h"
#include "base/files.h"
#include "base/lists.h"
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

/// What the tool has printed; an error if it fails.
std::string output_of(const Suite& suite, const Strings& words, const std::string& folder,
                      CommandRunner& runner) {
  const Printed answer = run_tool(runner, words, folder);
  if (answer.succeeded()) return answer.output;
  throw input_error(suite.without_secrets(
      fmt::format("{}: `{}` {}\n{}", suite.discovery.value().place, shell_words(words),
                  describe(answer.ending), join(last_words_of_tool(answer), "\n"))));
}

/// The words after `TOOL test` in the suite's `build`, where a user adds features and tags.
Strings test_options(const Suite& suite) {
  const Discovery& discovery = suite.discovery.value();
  std::vector<Strings> commands;
  for (const BuildCommand& command : suite.build.value_or(std::vector<BuildCommand>()))
    commands.push_back(command.words);
  commands.push_back(usual_build(discovery.runner, "."));
  for (const Strings& words : commands) {
    const auto found = std::ranges::search(words, Strings{name_of(discovery.runner), "test"});
    if (!found.empty()) return {found.end(), words.end()};
  }
  return {};
}

/// Its introspection does not tell, so Meson's own Python reads what `meson test` would.
constexpr const char* meson_failures = R"(import pickle
for kind in "test", "benchmark":
    for test in pickle.load(open(f"meson-private/meson_{kind}_setup.dat", "rb")):
        if getattr(test, "should_fail", False) or getattr(test, "expected_fail", False):
            print(kind, test.suite[0], test.name)
)";

std::vector<ListedTest> meson_tests(const Suite& suite, CommandRunner& runner) {
  const Discovery& discovery = suite.discovery.value();
  if (!is_meson_folder(discovery.folder))
    throw input_error(
        fmt::format("{}: {} is no build folder of Meson; run the suite's `build`, or `meson setup`",
                    discovery.place, shown_path(discovery.folder)));
  output_of(suite, meson_build("."), discovery.folder, runner);
  const Strings failing = split(
      output_of(suite, {"meson", "runpython", "-c", meson_failures}, discovery.folder, runner),
      "\n");
  std::vector<ListedTest> tests;
  for (const std::string kind : {"test", "benchmark"}) {
    const std::string path = fmt::format("{}/meson-info/intro-{}s.json", discovery.folder, kind);
    for (const nlohmann::json& entry : nlohmann::json::parse(read_file(path))) {
      ListedTest& test =
          tests.emplace_back(ListedTest{entry.at("name"), texts_in(entry.at("cmd"))});
      // Each is "PROJECT" or "PROJECT:SUITE".
      const Strings suites = texts_in(entry.at("suite"));
      Strings& labels = test.properties["LABELS"] = {kind};
      for (const std::string& name : suites) labels += split(name, ":") + Strings{name};
      for (const auto& [name, value] : entry.at("env").items())
        test.properties["ENVIRONMENT"].push_back(name + "=" + value.get<std::string>());
      if (entry.at("workdir").is_string())
        test.properties["WORKING_DIRECTORY"] = {entry.at("workdir")};
      if (kind == "test" && !entry.value("is_parallel", true))
        test.properties["RUN_SERIAL"] = {"true"};
      if (is_among(fmt::format("{} {} {}", kind, suites.at(0), test.name), failing))
        test.properties["WILL_FAIL"] = {"true"};
    }
  }
  return tests;
}

/// Its executables have a hash in their names, so each goes by its package and its target.
std::vector<ListedTest> cargo_tests(const Suite& suite, CommandRunner& runner) {
  const Discovery& discovery = suite.discovery.value();
  Strings words =
      Strings{"cargo", "test", "--message-format=json-render-diagnostics"} + test_options(suite);
  // A folder that the caller's environment names would be shared with the base.
  for (const Strings& option :
       std::vector<Strings>{{"--no-run"},
                            {"--target-dir", "target/samegrind"},
                            {"--manifest-path", discovery.folder + "/Cargo.toml"}}) {
    if (std::ranges::none_of(words,
                             [&](const std::string& word) { return word.starts_with(option[0]); }))
      words += option;
  }
  std::vector<ListedTest> tests;
  for (const std::string& line : split(output_of(suite, words, suite.folder, runner), "\n")) {
    const nlohmann::json made = nlohmann::json::parse(line, nullptr, false);
    if (!made.is_object() || !made.value("executable", nlohmann::json()).is_string() ||
        !made.at("profile").at("test"))
      continue;
    const std::string folder = parent_folder(made.at("manifest_path"));
    const std::string kind = made.at("target").at("kind").at(0);
    // "NAME VERSION (URL)" in old versions, and then "URL#NAME@VERSION", or "URL/NAME#VERSION".
    const std::string id = made.at("package_id");
    const Strings pieces = split(id, "/#@");
    const std::string package =
        contains(id, " (") ? id.substr(0, id.find(' ')) : pieces.at(pieces.size() - 2);
    const std::string target = made.at("target").at("name");
    const bool is_library = !is_among(kind, {"test", "bench", "bin", "example"});
    tests.push_back(
        {is_library ? package : fmt::format("{}.{}.{}", package, kind, target),
         {made.at("executable")},
         {{"LABELS", {is_library ? "lib" : kind, package}},
          {"WORKING_DIRECTORY", {folder}},
          {"ENVIRONMENT", {"CARGO_MANIFEST_DIR=" + folder, "CARGO_PKG_NAME=" + package}}}});
  }
  // Cargo tells of each as it is done.
  std::ranges::sort(tests, {}, &ListedTest::name);
  return tests;
}

std::vector<ListedTest> go_tests(const Suite& suite, CommandRunner& runner) {
  const Discovery& discovery = suite.discovery.value();
  Strings flags = test_options(suite);
  std::erase_if(flags, [](const std::string& word) {
    return starts_with_any(word, {".", "-vet", "-exec", "-run", "-count"});
  });
  const Strings list = {"-f", "{{if or .TestGoFiles .XTestGoFiles}}{{.Name}} {{.Dir}}{{end}}",
                        discovery.has_subfolders ? "./..." : "."};
  const Strings packages =
      split(output_of(suite, Strings{"go", "list"} + flags + list, discovery.folder, runner), "\n");
  const std::string executables = join_path(discovery.folder, own_build_folder);
  make_folders(executables);
  write_scratch_file(executables + "/.gitignore", "*\n");
  std::vector<ListedTest> tests;
  for (const std::string& line : packages) {
    const std::string folder = real_path(line.substr(line.find(' ') + 1));
    const std::string name = folder == discovery.folder ? line.substr(0, line.find(' '))
                                                        : relative_path(folder, discovery.folder);
    const std::string path = fmt::format("{}/{}.test", executables,
                                         safe_file_name(folder == discovery.folder ? "_" : name));
    output_of(suite, Strings{"go", "test", "-c", "-vet=off", "-o", path} + flags, folder, runner);
    tests.push_back({name, {path}, {{"WORKING_DIRECTORY", {folder}}}});
  }
  return tests;
}

}  // namespace

bool is_ctest_folder(const std::string& folder) {
  return is_file(join_path(folder, "CTestTestfile.cmake"));
}

bool is_meson_folder(const std::string& folder) {
  return is_file(join_path(folder, "meson-info/intro-tests.json"));
}

Strings meson_build(const std::string& folder) {
  return {"ninja", "-C", folder, "all", "meson-test-prereq", "meson-benchmark-prereq"};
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
