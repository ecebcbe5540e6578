#include "base/lists.h"
#include "cli/commands/common.h"
#include "judge/conclusion.h"
#include "report/json.h"
#include "runs/results/results_folder.h"

namespace samegrind {

ExitStatus merge_command(const Options& options) {
  if (options.arguments.empty()) throw input_error("merge needs the results folder of each shard");
  const Selection asked{.checks = levels_of(options), .strict = options.strict};
  Strings taken = results_paths(options.out);
  for (const std::string& folder : options.arguments) taken += results_paths(folder);
  require_writable_reports(options, taken);
  Results results;
  with_threads(jobs_of(options), [&] {
    results = merge_shards(options.arguments, options.out, asked,
                           [](const Report& report) { return json_of(report); });
  });
  return publish(results.report, options, options.out, results.suite);
}

}  // namespace samegrind
