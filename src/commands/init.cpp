#include <fmt/format.h>

#include "base/error.h"
#include "base/files.h"
#include "base/phrases.h"
#include "commands/commands.h"
#include "commands/starter_trials.h"
#include "measure/executor.h"
#include "measure/libraries.h"
#include "process/interrupt.h"
#include "report/findings_text.h"
#include "report/progress_line.h"
#include "suite/loader.h"
#include "suite/starter.h"
#include "suite/values.h"

namespace samegrind {

namespace {

Strings libraries_of_the_project(const Suite& suite, Executor& executor) {
  Strings own;
  for (const std::string& library : linked_libraries(suite.programs[0], {}, executor)) {
    const std::string path =
        join_path(real_path(parent_folder(library)), std::string(file_name(library)));
    if (!is_in_project(path, suite.folder, suite.programs[0].executable)) continue;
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
  page.line(
      fmt::format("Wrote {}{}{}: {} instructions, which may grow by 2%.", default_suite,
                  report.updated.empty() ? "" : " and ", join(report.updated, ""),
                  with_commas(report.matrix.value().totals.at(0).metrics.at(instructions_metric))));
  for (const std::string& remark : trials.remarks) page.line(remark);
  page.line("Commit both. Then, with the program built with -g:");
  page.line("  samegrind run                 holds it against the golden file");
  page.line(std::string("  samegrind run --against REF   holds it against a commit, and names the "
                        "line that grew") +
            (starter.build.empty() ? "; set `build` first" : ""));
}

void write_gate(Starter& starter, Page& page) {
  starter.settings = {{"baseline"}};
  starter.build = guess_build(starter.command[0]);
  write_file(default_suite, starter_suite(starter));
  catch_interrupts();
  try {
    const Suite suite = suite_for_command(starter.command);
    with_executor({}, [&](Executor& executor) {
      const ProgressLine line;
      starter.own = libraries_of_the_project(suite, executor);
      tell_of_gate(starter,
                   try_starter(starter, executor, [&](std::string_view text) { line.show(text); }),
                   page);
    });
  } catch (const Error& error) {
    page.line(fmt::format("Wrote {}, but the program could not be run: {}", default_suite,
                          split(error.what(), "\n").at(0)));
    page.line("Once it can be, `samegrind run --update` records its totals.");
  }
}

void write_golden_suite(Starter& starter, Page& page) {
  const Suite suite = suite_for_command(starter.command);
  with_executor(
      {}, [&](Executor& executor) { starter.own = libraries_of_the_project(suite, executor); });
  write_file(default_suite, starter_suite(starter));
  page.line(fmt::format("Wrote {}. With the program built with -g:", default_suite));
  page.line("  samegrind run --update   records its golden file in golden/; commit that");
  page.line("  samegrind run            checks it");
}

}  // namespace

ExitStatus init_command(const Strings& command, const std::string& level) {
  if (command.empty())
    throw input_error("init needs the command to profile: samegrind init -- CMD...");
  if (path_exists(default_suite))
    throw input_error(
        fmt::format("{} exists already; add the program to it, or move it away", default_suite));
  Starter starter{command,
                  static_cast<GoldenLevel>(read_choice({Yaml::Kind::scalar, "--level", level}, "it",
                                                       golden_level_names()))};
  Page page(false);
  starter.level == GoldenLevel::total ? write_gate(starter, page)
                                      : write_golden_suite(starter, page);
  write_standard_output(page.text());
  return ExitStatus::passed;
}

}  // namespace samegrind
