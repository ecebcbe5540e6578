#include "commands/commands.h"
#include "process/interrupt.h"
#include "report/json.h"
#include "report/progress_line.h"
#include "runner/matrix.h"

namespace samegrind {
namespace {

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
  const Selection selection{input.programs, input.settings, levels_of(input.common),
                            input.common.strict, options.update};
  Suite suite = suite_of(input, "run");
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
  return print_report(report, input.common, input.out);
}

}  // namespace samegrind
