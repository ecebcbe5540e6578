// Meson's tests and benchmarks.
#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <filesystem>

#include "base/error.h"
#include "base/files.h"
#include "base/lists.h"
#include "runs/cases/cases.h"
#include "runs/cases/listed_tests.h"

namespace samegrind {
namespace {

/// Its introspection does not tell, so Meson's own Python reads what `meson test` would.
constexpr const char* meson_failures = R"(import pickle
for kind in "test", "benchmark":
    for test in pickle.load(open(f"meson-private/meson_{kind}_setup.dat", "rb")):
        if getattr(test, "should_fail", False) or getattr(test, "expected_fail", False):
            print(kind, test.suite[0], test.name)
)";

/// A build folder of Meson keeps the values that its options had when it was set up. So this makes
/// samegrind's own anew if anything has changed that gives them values.
void set_up_own_folder(const Suite& suite, CommandRunner& runner) {
  const std::string& folder = suite.discovery.value().folder;
  const std::vector<BuildCommand> commands = suite.build.value_or(std::vector<BuildCommand>());
  if (commands.empty()) return;
  const std::string sources = join_path(
      suite.folder, is_file(join_path(suite.folder, commands[0].words.back() + "/meson.build"))
                        ? commands[0].words.back()
                        : ".");
  const std::string top = read_file_or_nothing(sources + "/meson.build");
  const size_t defaults = std::min(top.find("default_options"), top.size());
  const std::string options = commands[0].written +
                              top.substr(defaults, top.find_first_of("]}", defaults) - defaults) +
                              read_file_or_nothing(sources + "/meson_options.txt") +
                              read_file_or_nothing(sources + "/meson.options");
  const std::string record = folder + "/samegrind-options";
  if (is_file(record) && read_file(record) != options) std::filesystem::remove_all(folder);
  for (const BuildCommand& command :
       is_meson_folder(folder) ? std::vector<BuildCommand>() : commands)
    output_of(suite, command.words, suite.folder, runner);
  if (is_meson_folder(folder)) write_scratch_file(record, options);
}

}  // namespace

bool is_meson_folder(const std::string& folder) {
  return is_file(join_path(folder, "meson-info/intro-tests.json"));
}

Strings meson_build(const std::string& folder) {
  return {"ninja", "-C", folder, "all", "meson-test-prereq", "meson-benchmark-prereq"};
}

std::vector<ListedTest> meson_tests(const Suite& suite, CommandRunner& runner) {
  const Discovery& discovery = suite.discovery.value();
  if (file_name(discovery.folder) == own_build_folder) set_up_own_folder(suite, runner);
  if (!is_meson_folder(discovery.folder))
    throw input_error(
        fmt::format("{}: {} is no build folder of Meson; run the suite's `build`, or `meson setup`",
                    discovery.place, shown_path(discovery.folder)));
  output_of(suite, meson_build("."), discovery.folder, runner);
  const Strings failing = split(
      output_of(suite, {"meson", "runpython", "-c", meson_failures}, discovery.folder, runner),
      "\n");
  // It writes the project's name so in the names of suites.
  const std::string title =
      nlohmann::json::parse(read_file(discovery.folder + "/meson-info/intro-projectinfo.json"))
          .at("descriptive_name");
  const std::string project = replace_all(replace_all(title, " ", "_"), ":", "_");
  std::vector<ListedTest> tests;
  for (const std::string kind : {"test", "benchmark"}) {
    const std::string file = fmt::format("{}/meson-info/intro-{}s.json", discovery.folder, kind);
    for (const nlohmann::json& entry : nlohmann::json::parse(read_file(file))) {
      ListedTest& test = tests.emplace_back(ListedTest{entry.at("name"), entry.at("cmd")});
      // Each is "PROJECT" or "PROJECT:SUITE".
      const Strings suites = entry.at("suite");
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
      // Tests of other suites may have the same name.
      Strings path = split(suites.at(0), ":");
      if (path.at(0) == project) path.erase(path.begin());
      test.name =
          join((kind == "test" ? Strings() : Strings{kind}) + path + Strings{test.name}, ".");
    }
  }
  return tests;
}

}  // namespace samegrind
