#include "base/files.h"
#include "base/phrases.h"
#include "commands/commands.h"
#include "commands/publish.h"
#include "process/interrupt.h"
#include "report/json.h"
#include "report/progress_line.h"
#include "runner/matrix.h"

namespace samegrind {
namespace {

Shard shard_of(const std::string& text) {
  const size_t slash = text.find('/');
  const uint64_t index = parse_number(text.substr(0, slash)).value_or(0);
  const uint64_t count =
      slash == std::string::npos ? 0 : parse_number(text.substr(slash + 1)).value_or(0);
  if (index == 0 || index > count || count > most_runs)
    throw input_error("--shard: expected I/N with I from 1 to N, found " + in_quotes(text));
  return {static_cast<unsigned>(index), static_cast<unsigned>(count)};
}

/// The command that runs only the finding's cell, and the one that it was compared with.
std::string cell_reproducer(const SuiteOptions& options, const Finding& finding) {
  Rerun rerun(options, "run", finding.program);
  rerun.add("--setting", finding.reference_setting);
  rerun.add("--setting", finding.setting);
  return rerun.text();
}

}  // namespace

ExitStatus run_command(const RunOptions& options) {
  const SuiteOptions& input = options.input;
  Selection selection{input.programs, input.settings, levels_of(input.common), input.common.strict,
                      options.update};
  if (options.shard) selection.shard = shard_of(*options.shard);
  if (options.shard && options.update)
    throw input_error("--update needs every setting, so it takes no --shard");
  Suite suite = suite_of(input, "run");
  Strings taken = {input.suite.empty() ? default_suite : input.suite};
  for (const char* name : {"report.json", "samegrind-results", ResultsFolder::patch_name})
    taken.push_back(join_path(input.out, name));
  for (const Program& program : suite.programs) taken.push_back(program.executable);
  require_writable_reports(input.common, taken);
  catch_interrupts();
  const auto finish = [&](Report& report) {
    for (Finding& finding : report.findings) {
      if (finding.fault != Fault::suite) finding.reproduce = cell_reproducer(input, finding);
    }
    return json_of(report);
  };
  Report report;
  const unsigned jobs = jobs_of(input.common);
  with_threads(jobs, [&] {
    const ProgressLine line;
    report = run_matrix(
        std::move(suite),
        {selection, jobs, input.out, [&](std::string_view text) { line.show(text); }, finish});
  });
  return publish(report, input.common, input.out,
                 !input.command.empty() ? ""
                 : input.suite.empty()  ? default_suite
                                        : input.suite);
}

}  // namespace samegrind
