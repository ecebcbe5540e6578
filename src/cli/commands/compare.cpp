#include "tools/compare/compare.h"

#include "cli/commands/common.h"
#include "report/json.h"

namespace samegrind {

ExitStatus compare_command(const Options& options) {
  if (options.base.empty() || options.head.empty())
    throw input_error("compare needs --base VALGRIND and --head VALGRIND");
  if (options.rounds == 1) throw input_error("--rounds: an interval needs at least 2");
  ComparePlan plan{.profilers = {options.base, options.head},
                   .selection = chosen_by(options),
                   .out = options.out,
                   .rounds = options.no_timing ? 0 : options.rounds,
                   .finish = [](const Comparison& comparison) { return json_of(comparison); }};
  const Suite suite = suite_of(options);
  Comparison comparison;
  with_progress(options, [&](Executor& executor, const ShowProgress& show) {
    plan.progress = show;
    comparison = compare_profilers(suite, plan, executor);
  });
  print_result(options, comparison, {.results_folder = options.out});
  return status_of(comparison.verdict());
}

}  // namespace samegrind
