#include <fmt/core.h>

#include "base/escape.h"
#include "base/files.h"
#include "commands/commands.h"
#include "process/interrupt.h"
#include "report/json.h"
#include "report/progress_line.h"
#include "runner/matrix.h"
#include "suite/loader.h"
#include "suite/values.h"

namespace samegrind {
namespace {

Suite suite_of(const RunOptions& options) {
  if (!options.command.empty()) {
    if (!options.suite.empty())
      throw input_error("run takes a suite or a command after --, not both");
    if (!options.defines.empty())
      throw input_error("--define needs a suite, whose variables it sets");
    return suite_for_command(options.command);
  }
  if (options.suite.empty() && !path_exists(default_suite)) {
    throw input_error(
        fmt::format("there is no {} here; write one with `samegrind init -- CMD`, or try "
                    "`samegrind run -- CMD`",
                    default_suite));
  }
  const std::string path = options.suite.empty() ? default_suite : options.suite;
  if (is_file(path) && read_file(path, 4) == "\177ELF") {
    throw input_error(
        fmt::format("{0} is a program, not a suite; profile it with `samegrind run -- {0}`", path));
  }
  Variables defines;
  for (const std::string& text : options.defines) {
    const auto [name, value] = name_and_value(text, "--define", "NAME=VALUE");
    defines[name] = value;
  }
  return load_suite(path, defines);
}

/// The command that runs only the finding's cell, and the one that it was compared with.
std::string reproducer(const RunOptions& options, const Finding& finding) {
  Strings words = {options.self, "run"};
  const auto add = [&](const std::string& option, const std::string& value) {
    if (value.starts_with('-'))
      words.push_back(option + "=" + value);
    else if (!value.empty())
      words.insert(words.end(), {option, value});
  };
  if (!options.suite.empty()) words.push_back(options.suite);
  for (const std::string& define : options.defines) add("--define", define);
  add("--valgrind", options.valgrind);
  add("--timeout", options.timeout);
  if (options.repeats != 0) add("--repeats", std::to_string(options.repeats));
  for (const std::string& check : options.common.checks) add("--check", check);
  if (options.common.strict) words.emplace_back("--strict");
  if (options.command.empty()) add("--program", finding.program);
  add("--setting", finding.reference_setting);
  add("--setting", finding.setting);
  if (!options.command.empty()) words.emplace_back("--");
  words.insert(words.end(), options.command.begin(), options.command.end());
  return shell_words(words);
}

}  // namespace

ExitStatus run_command(const RunOptions& options) {
  const Selection selection{options.programs, options.settings, levels_of(options.common),
                            options.common.strict, options.update};
  Suite suite = suite_of(options);
  if (options.repeats != 0) suite.repeats = options.repeats;
  if (!options.valgrind.empty()) suite.profiler = options.valgrind;
  for (Program& program : suite.programs) {
    if (!options.timeout.empty())
      program.timeout = read_duration({Yaml::Kind::scalar, "--timeout", options.timeout});
  }

  catch_interrupts();
  const auto finish = [&](Report& report) {
    for (Finding& finding : report.findings) {
      if (finding.fault != Fault::suite) finding.reproduce = reproducer(options, finding);
    }
    return json_of(report);
  };
  Report report;
  const unsigned jobs = jobs_of(options.common);
  with_threads(jobs, [&] {
    const ProgressLine line;
    report = run_matrix(
        std::move(suite),
        {selection, jobs, options.out, [&](std::string_view text) { line.show(text); }, finish});
  });
  return print_report(report, options.common, options.out);
}

}  // namespace samegrind
