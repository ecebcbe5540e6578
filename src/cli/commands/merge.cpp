#include "judge/merge.h"

#include "cli/commands/commands.h"
#include "cli/commands/publish.h"
#include "report/json.h"
#include "runs/results/results_folder.h"

namespace samegrind {

ExitStatus merge_command(const MergeOptions& options) {
  const Selection asked{.checks = levels_of(options.common), .strict = options.common.strict};
  Strings taken = results_paths(options.out);
  for (const std::string& folder : options.folders) {
    for (const std::string& path : results_paths(folder)) taken.push_back(path);
  }
  require_writable_reports(options.common, taken);
  Results results;
  with_threads(jobs_of(options.common), [&] {
    results = merge_shards(options.folders, options.out, asked,
                           [](const Report& report) { return json_of(report); });
  });
  return publish(results.report, options.common, options.out, results.suite);
}

}  // namespace samegrind
