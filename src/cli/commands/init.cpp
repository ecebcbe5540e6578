#include <fmt/format.h>

#include "base/error.h"
#include "base/files.h"
#include "base/lists.h"
#include "base/phrases.h"
#include "base/process/interrupt.h"
#include "base/process/tool.h"
#include "cli/commands/common.h"
#include "engine/executor.h"
#include "report/text.h"
#include "runs/cases/cases.h"
#include "runs/trees/workload.h"
#include "suite/loader.h"
#include "suite/values.h"
#include "tools/init/starter.h"

namespace samegrind {

namespace {

std::string what_was_written(const Starter& starter) {
  return starter.existing.empty() ? std::string("Wrote ") + default_suite
                                  : fmt::format("Added {} to {}", starter.name, default_suite);
}

/// The one that changes are likely to be compared with.
std::string main_branch(Executor& executor) {
  const Strings list = {"git", "branch", "--format=%(refname:short)", "--list", "main", "master"};
  const Strings found = split(run_tool(executor, list, real_path(".")).output, "\n");
  return found.empty() ? "BRANCH" : found[0];
}

/// Returns whether it passes.
bool tell_of_gate(const Starter& starter, const StarterTrials& trials, const std::string& branch,
                  Page& page) {
  const Report& report = trials.report;
  if (report.verdict() != Verdict::pass) {
    write_findings(report.findings, "", page);
    for (const std::string& remark : trials.remarks) page.line(remark);
    page.line(
        fmt::format("{}, but the program does not pass yet. Once it does, `samegrind run --update` "
                    "records its totals.",
                    what_was_written(starter)));
    return false;
  }
  const std::vector<Total>& totals = report.matrix.value().totals;
  std::set<std::string> measured;
  for (const Total& total : totals) measured.insert(case_key(total.program, total.name));
  // An earlier trial may have recorded some of many.
  const std::string recorded =
      !starter.runner && report.updated.size() == 1 ? report.updated[0] : "golden/";
  const std::string cost =
      totals.at(0).name.empty() && !starter.has_many()
          ? with_commas(totals[0].metrics.at(instructions_metric)) + " instructions"
          : count_of(measured.size(), "measurement");
  page.line(starter.existing.empty()
                ? fmt::format("Wrote {} and {}: {}, {}which may grow by 2%.", default_suite,
                              recorded, cost, measured.size() == 1 ? "" : "each of ")
                : fmt::format("{}{}: {}.", what_was_written(starter),
                              report.updated.empty() ? "" : " and wrote " + recorded, cost));
  std::set<std::string> skipped;
  for (const Sample& run : report.matrix->runs) {
    if (run.is_skipped() && !measured.contains(run.key_of_case())) skipped.insert(run.label());
  }
  if (!skipped.empty())
    page.line("Skipped, and so not among them: " + list_of({skipped.begin(), skipped.end()}, 3));
  for (const std::string& remark : trials.remarks) page.line(remark);
  if (!starter.existing.empty()) return true;
  // Otherwise the build is the user's own.
  const bool has_lines =
      starter.cases == "pytest" || starter.runner.value_or(TestRunner::ctest) != TestRunner::ctest;
  page.line(has_lines ? "Commit both. Then:"
                      : "Commit both. Then, with the program built with -g:");
  page.table({{{"  samegrind run"}, {"compares it with the golden file"}},
              {{"  samegrind run --against " + branch},
               {std::string("compares it with that branch, and names the line that grew") +
                (starter.build ? "" : "; set `build` first")}}});
  return true;
}

/// `folder` is empty if there is a command.
void inspect(Starter& starter, const std::string& folder, Executor& executor) {
  if (starter.existing.empty()) {
    const Strings list = {"git", "ls-files", "-z"};
    starter.tracked_files = split(run_tool(executor, list, real_path(".")).output, {"\0", 1});
    starter.workload = guess_workload(starter.tracked_files);
  }
  folder.empty() ? take_command(starter, executor) : take_project(starter, folder, executor);
}

/// The suite is written last, so that an interrupt leaves nothing in the way of another try.
bool write_gate(Starter& starter, const std::string& folder, const Options& options, Page& page) {
  const std::chrono::milliseconds budget =
      options.time.empty() ? std::chrono::minutes(3)
                           : read_duration({Yaml::Kind::scalar, "--time", options.time}, "it");
  starter.settings = {{"baseline"}};
  bool passes = false;
  bool is_known = folder.empty();
  try {
    with_progress(options, [&](Executor& executor, const ShowProgress& show) {
      show({"finding out how it is built, and building it"});
      inspect(starter, folder, executor);
      is_known = true;
      if (starter.runner)
        page.line(fmt::format("The tests are those that {} lists for {}.",
                              title_of(*starter.runner), starter.tests));
      const std::string branch = main_branch(executor);
      passes = tell_of_gate(starter, try_starter(starter, budget, executor, show), branch, page);
    });
  } catch (const Error& error) {
    if (interrupt_signal() != 0) throw machine_error("interrupted; the suite was not written");
    if (!starter.existing.empty() || !is_known) throw;
    page.line(fmt::format("Wrote {}, but the program could not be run: {}", default_suite,
                          split(error.what(), "\n").at(0)));
    page.line("Once it can be, `samegrind run --update` records its totals.");
  }
  write_file(default_suite, starter_suite(starter));
  return passes;
}

void write_golden_suite(Starter& starter, const std::string& folder, Page& page) {
  with_executor({}, [&](Executor& executor) { inspect(starter, folder, executor); });
  const std::string text = starter_suite(starter);
  parse_suite(text, default_suite, {});
  write_file(default_suite, text);
  page.line(what_was_written(starter) + ". With the program built with -g:");
  page.line("  samegrind run --update   records its golden file in golden/; commit that");
  page.line("  samegrind run            checks it");
}

/// Gives the program a name that the suite does not have yet.
void join_suite(Starter& starter) {
  const Suite suite = load_suite(default_suite, {});
  if (suite.golden_dir.empty() && starter.level != GoldenLevel::total)
    throw input_error(fmt::format("--level needs a golden_dir, and {} has none", default_suite));
  const Strings command = suite_for_command(starter.command).programs[0].command;
  for (const Program& program : suite.programs) {
    if (program.command == command && program.cwd == suite.folder)
      throw input_error(fmt::format("{} has that command already, as the program {}", default_suite,
                                    program.name));
  }
  const Strings names = strings_of(suite.programs, &Program::name);
  const std::string plain = starter.name;
  for (unsigned number = 2; is_among(starter.name, names); ++number)
    starter.name = fmt::format("{}-{}", plain, number);
  starter.existing = read_file(default_suite);
}

}  // namespace

ExitStatus init_command(const Options& options) {
  std::string folder = options.build_folder;
  if (!folder.empty() && (!options.command.empty() || !is_folder(folder)))
    throw input_error(folder +
                      " is no folder; a command goes after --, as in `samegrind init -- CMD...`");
  const Strings command = folder.empty() ? options.command : Strings{folder};
  if (command.empty())
    throw input_error(
        "init needs a project's folder, its build folder, or the command to profile: samegrind "
        "init DIR, or "
        "samegrind init -- CMD...");
  const Yaml level{Yaml::Kind::scalar, "--level", options.level};
  Starter starter{command,
                  static_cast<GoldenLevel>(read_choice(level, "it", golden_level_names()))};
  if (command.size() == 1 && is_folder(command[0]) &&
      (!folder.empty() || is_ctest_folder(command[0]) || !find_on_path(command[0])))
    folder = real_path(command[0]) == real_path(".")
                 ? "."
                 : normal_path(shown_path(real_path(command[0])));
  starter.name = file_name(command[0]);
  for (const std::string& text : options.env) {
    const auto [name, value] = name_and_value(text, "--env", "NAME=VALUE");
    starter.env[name] = value;
  }
  if (path_exists(default_suite) && !folder.empty())
    throw input_error(
        fmt::format("{} exists already; add `discover` to it, or move it away", default_suite));
  if (path_exists(default_suite)) join_suite(starter);
  Page page(false);
  bool passes = true;
  if (starter.level == GoldenLevel::total) {
    passes = write_gate(starter, folder, options, page);
  } else {
    write_golden_suite(starter, folder, page);
  }
  write_standard_output(page.text());
  return passes ? ExitStatus::passed : ExitStatus::failed;
}

}  // namespace samegrind
