// These two tools only tell where a test's executable is as they build it.
#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <algorithm>

#include "base/escape.h"
#include "base/files.h"
#include "base/lists.h"
#include "runs/cases/cases.h"
#include "runs/cases/listed_tests.h"

namespace samegrind {
namespace {

/// The words before and after `test` in the suite's `build`, where a user adds features and tags.
/// The former may have variables and a toolchain, as in `env A=b cargo +nightly`.
std::pair<Strings, Strings> test_command(const Suite& suite) {
  const TestRunner tool = suite.discovery.value().runner;
  std::vector<Strings> commands;
  for (const BuildCommand& command : suite.build.value_or(std::vector<BuildCommand>()))
    commands.push_back(command.words);
  commands.push_back(usual_build(tool, "."));
  for (const Strings& words : commands) {
    const auto test = std::ranges::find(words, "test");
    Strings before(words.begin(), test);
    if (before.size() > 2 && before[0] == "env" && before[1] == "-C")
      before.erase(before.begin() + 1, before.begin() + 3);
    if (test != words.end() && std::ranges::count(before, name_of(tool), file_name) > 0)
      return {before, {test + 1, words.end()}};
  }
  return {};
}

}  // namespace

/// Its executables have a hash in their names, so each goes by its package and its target.
std::vector<ListedTest> cargo_tests(const Suite& suite, CommandRunner& runner) {
  const Discovery& discovery = suite.discovery.value();
  const auto [tool, options] = test_command(suite);
  Strings words = tool + Strings{"test", "--message-format=json-render-diagnostics"} + options;
  // A folder that the caller's environment names would be shared with the base.
  if (!contains(join(options, " "), "--target-dir"))
    words += Strings{"--target-dir", "target/samegrind"};
  if (!is_among("--no-run", options)) words.emplace_back("--no-run");
  const std::string& from =
      contains(join(options, " "), "--manifest-path") ? suite.folder : discovery.folder;
  const std::string messages = output_of(suite, words, from, runner);
  if (is_folder(from + "/target/samegrind"))
    write_scratch_file(from + "/target/samegrind/.gitignore", "*\n");
  // The tests of a procedural macro load the standard library from there.
  Strings compiler = tool + Strings{"--print", "target-libdir"};
  std::ranges::replace_if(
      compiler, [](const std::string& word) { return file_name(word) == "cargo"; }, "rustc");
  const std::string libraries(trim(run_tool(runner, compiler, from).output));
  std::vector<ListedTest> tests;
  for (const std::string& line : split(messages, "\n")) {
    const nlohmann::json made = nlohmann::json::parse(line, nullptr, false);
    if (!made.is_object() || !made.value("executable", nlohmann::json()).is_string() ||
        !made.at("profile").at("test"))
      continue;
    const std::string folder = parent_folder(made.at("manifest_path"));
    const std::string kind = made.at("target").at("kind").at(0);
    // "NAME VERSION (URL)" in old versions, and then "URL#NAME@VERSION", or "URL/NAME#VERSION".
    const std::string id = made.at("package_id");
    const Strings pieces =
        contains(id, " (") ? split(id.substr(0, id.find(" (")), " ") : split(id, "/#@");
    const std::string& package = pieces.at(pieces.size() - 2);
    const std::string target = made.at("target").at("name");
    const bool is_library = !is_among(kind, {"test", "bench", "bin", "example"});
    tests.push_back(
        {is_library ? package : fmt::format("{}.{}.{}", package, kind, target),
         {made.at("executable")},
         {{"LABELS", {is_library ? "lib" : kind, package}},
          {"WORKING_DIRECTORY", {folder}},
          {"ENVIRONMENT",
           {"CARGO_MANIFEST_DIR=" + folder, "CARGO_PKG_NAME=" + package,
            "CARGO_PKG_VERSION=" + pieces.back(),
            "LD_LIBRARY_PATH=" + parent_folder(made.at("executable")) + ":" + libraries}}}});
  }
  // Cargo tells of each as it is done.
  std::ranges::sort(tests, {}, &ListedTest::name);
  return tests;
}

std::vector<ListedTest> go_tests(const Suite& suite, CommandRunner& runner) {
  const Discovery& discovery = suite.discovery.value();
  auto [tool, flags] = test_command(suite);
  std::erase_if(flags, [](const std::string& word) {
    return starts_with_any(word, {".", "-vet", "-exec", "-run", "-count"});
  });
  const Strings list = {"-f", "{{if or .TestGoFiles .XTestGoFiles}}{{.Name}} {{.Dir}}{{end}}",
                        discovery.has_subfolders ? "./..." : "."};
  const Strings packages = split(
      output_of(suite, tool + Strings{"list"} + flags + list, discovery.folder, runner), "\n");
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
    output_of(suite, tool + Strings{"test", "-c", "-vet=off", "-o", path} + flags, folder, runner);
    tests.push_back({name, {path}, {{"WORKING_DIRECTORY", {folder}}}});
  }
  return tests;
}

}  // namespace samegrind
