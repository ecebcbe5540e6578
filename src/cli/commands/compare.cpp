#include "tools/compare/compare.h"

#include <unistd.h>

#include "base/files.h"
#include "base/process/interrupt.h"
#include "cli/commands/commands.h"
#include "report/comparison_text.h"
#include "report/json.h"
#include "report/page.h"
#include "report/progress_line.h"

namespace samegrind {

ExitStatus compare_command(const CompareOptions& options) {
  const SuiteOptions& input = options.input;
  if (options.base.empty() || options.head.empty())
    throw input_error("compare needs --base VALGRIND and --head VALGRIND");
  if (options.rounds == 1) throw input_error("--rounds: an interval needs at least 2");
  ComparePlan plan{.profilers = {options.base, options.head},
                   .selection = {input.programs, input.settings, {}, input.common.strict},

                   .out = input.out,
                   .rounds = options.no_timing ? 0 : options.rounds,
                   .finish = [](const Comparison& comparison) { return json_of(comparison); }};
  plan.selection.measurements = input.measurements;
  const Suite suite = suite_of(input, "compare");
  catch_interrupts();
  Comparison comparison;
  with_executor(input.common, [&](Executor& executor) {
    const ProgressLine line;
    plan.progress = [&](std::string_view text) { line.show(text); };
    comparison = compare_profilers(suite, plan, executor);
  });
  write_standard_output(input.common.format == "json"
                            ? json_of(comparison)
                            : text_of(comparison, {wants_colour(STDOUT_FILENO), input.out}));
  return status_of(comparison.verdict());
}

}  // namespace samegrind
