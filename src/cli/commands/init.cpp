#include <fmt/format.h>

#include "base/error.h"
#include "base/files.h"
#include "base/phrases.h"
#include "base/process/tool.h"
#include "cli/commands/common.h"
#include "engine/executor.h"
#include "engine/libraries.h"
#include "engine/own_code.h"
#include "report/text.h"
#include "runs/cases/cases.h"
#include "runs/trees/workload.h"
#include "suite/loader.h"
#include "suite/values.h"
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

void tell_of_gate(const Starter& starter, const StarterTrials& trials, Page& page) {
  const Report& report = trials.report;
  if (report.verdict() != Verdict::pass) {
    write_findings(report.findings, "", page);
    page.line(
        fmt::format("Wrote {}, but the program does not pass yet. Once it does, `samegrind run "
                    "--update` records its totals.",
                    default_suite));
    return;
  }
  const std::vector<Total>& totals = report.matrix.value().totals;
  const size_t measurements = totals.size() / report.matrix->settings.size();
  // An earlier trial may have recorded some of many.
  const std::string recorded =
      starter.ctest.empty() && report.updated.size() == 1 ? report.updated[0] : "golden/";
  page.line(fmt::format(
      "Wrote {} and {}: {} may grow by 2%.", default_suite, recorded,
      totals.at(0).name.empty() && !starter.has_many()
          ? with_commas(totals[0].metrics.at(instructions_metric)) + " instructions, which"
          : count_of(measurements, "measurement") +
                (measurements == 1 ? ", which" : ", each of which")));
  for (const std::string& remark : trials.remarks) page.line(remark);
  page.line("Commit both. Then, with the program built with -g:");
  page.line("  samegrind run                 compares it with the golden file");
  page.line(std::string("  samegrind run --against REF   compares it with a commit, and names the "
                        "line that grew") +
            (starter.build.empty() ? "; set `build` first" : ""));
}

/// What the executable tells of itself.
void inspect_command(Starter& starter, Executor& executor) {
  if (!starter.ctest.empty()) return;
  const Suite suite = suite_for_command(starter.command);
  starter.own = libraries_of_the_project(suite, executor);
  const std::vector<const Harness*> found = harnesses_of(suite.programs[0], executor.symbolizer());
  if (found.size() == 1 && starter.level == GoldenLevel::total) starter.cases = found[0]->name;
}

void write_gate(Starter& starter, const Options& options, Page& page) {
  starter.settings = {{"baseline"}};
  write_file(default_suite, starter_suite(starter));
  try {
    with_progress(options, [&](Executor& executor, const ShowProgress& show) {
      starter.build = guess_build(
          starter.ctest.empty() ? starter.command[0] : join_path(starter.ctest, "CMakeCache.txt"),
          executor);
      starter.workload = guess_workload(
          split(run_tool(executor, {"git", "ls-files", "-z"}, real_path(".")).output, {"\0", 1}));
      write_file(default_suite, starter_suite(starter));
      inspect_command(starter, executor);
      tell_of_gate(starter, try_starter(starter, executor, show), page);
    });
  } catch (const Error& error) {
    page.line(fmt::format("Wrote {}, but the program could not be run: {}", default_suite,
                          split(error.what(), "\n").at(0)));
    page.line("Once it can be, `samegrind run --update` records its totals.");
  }
}

void write_golden_suite(Starter& starter, Page& page) {
  with_executor({}, [&](Executor& executor) { inspect_command(starter, executor); });
  write_file(default_suite, starter_suite(starter));
  page.line(fmt::format("Wrote {}. With the program built with -g:", default_suite));
  page.line("  samegrind run --update   records its golden file in golden/; commit that");
  page.line("  samegrind run            checks it");
}

}  // namespace

ExitStatus init_command(const Options& options) {
  const std::string& folder = options.build_folder;
  if (!folder.empty() && (!options.command.empty() || !is_folder(folder)))
    throw input_error(
        folder + " is no build folder; a command goes after --, as in `samegrind init -- CMD...`");
  const Strings command = folder.empty() ? options.command : Strings{folder};
  if (command.empty())
    throw input_error(
        "init needs the command to profile, or a CMake build folder: samegrind init -- CMD..., or "
        "samegrind init DIR");
  if (path_exists(default_suite))
    throw input_error(
        fmt::format("{} exists already; add the program to it, or move it away", default_suite));
  const Yaml level{Yaml::Kind::scalar, "--level", options.level};
  Starter starter{command,
                  static_cast<GoldenLevel>(read_choice(level, "it", golden_level_names()))};
  if (command.size() == 1 && is_folder(command[0]) &&
      (is_ctest_folder(command[0]) || !find_on_path(command[0]))) {
    if (!is_ctest_folder(command[0]))
      throw input_error(command[0] +
                        " has no CTestTestfile.cmake; configure the project with its tests on, or "
                        "give a command after --");
    starter.ctest = normal_path(shown_path(real_path(command[0])));
  }
  Page page(false);
  starter.level == GoldenLevel::total ? write_gate(starter, options, page)
                                      : write_golden_suite(starter, page);
  write_standard_output(page.text());
  return ExitStatus::passed;
}

}  // namespace samegrind
