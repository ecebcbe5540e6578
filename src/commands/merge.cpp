#include "runner/merge.h"

#include "commands/commands.h"
#include "commands/publish.h"
#include "store/results_folder.h"

namespace samegrind {

ExitStatus merge_command(const MergeOptions& options) {
  const Policy policy{{levels_of(options.common)}, options.common.strict};
  Strings taken = results_paths(options.out);
  for (const std::string& folder : options.folders) {
    for (const std::string& path : results_paths(folder)) taken.push_back(path);
  }
  require_writable_reports(options.common, taken);
  Results results;
  with_threads(jobs_of(options.common), [&] {
    results = merge_shards(options.folders, options.out,
                           [&](Results& merged) { change_levels(policy, merged); });
  });
  return publish(results.report, options.common, options.out, results.suite);
}

}  // namespace samegrind
