#include <fmt/format.h>

#include "base/files.h"
#include "base/phrases.h"
#include "cli/commands/commands.h"
#include "cli/commands/publish.h"
#include "report/json.h"
#include "runs/results/results_folder.h"
#include "runs/results/summary.h"
#include "tools/history/night.h"
#include "tools/history/store.h"
#include "tools/history/trends.h"

namespace samegrind {
namespace {

void require_sensible(const ReportOptions& options) {
  if (options.history.empty() && !(options.date.empty() && options.commit.empty()))
    throw input_error("--date and --commit say how results are recorded, so they need --history");
  if (!options.history.empty() && (options.common.strict || !options.common.checks.empty()))
    throw input_error(
        "--history records results as they are; give --check and --strict to run or merge");
  if (!options.date.empty() && !is_date(options.date))
    throw input_error("--date: expected a day as YYYY-MM-DD, found " + in_quotes(options.date));
}

Trends record(Results results, const ReportOptions& options) {
  if (!results.report.complete)
    throw machine_error(
        options.folder +
        " is incomplete, and so is not recorded; `samegrind run --resume` finishes it");
  const std::string& shard = results.report.matrix.value().shard;
  if (!shard.empty() && shard != Shard{}.name())
    throw input_error(fmt::format("{} is only shard {}; record what `samegrind merge` gives",
                                  options.folder, shard));
  Provenance& provenance = results.provenance;
  if (!options.date.empty())
    provenance.started.replace(0, day_of(provenance.started).size(), options.date);
  NightKey key{digest_of(provenance.started + provenance.commit)};
  if (!options.commit.empty()) provenance.commit = options.commit;
  key.content = digest_of(provenance.commit + json_of(results.report));
  const Night tonight = night_of(results);
  std::vector<Night> nights = record_night(options.history, key, tonight, most_nights_read);
  // The history has no limits, and a drift is judged by tonight's.
  nights.back().totals = tonight.totals;
  return trends_of(std::move(nights));
}

}  // namespace

ExitStatus report_command(const ReportOptions& options) {
  require_sensible(options);
  const Levels asked = levels_of(options.common);
  Results results = results_in(options.folder);
  change_levels(asked, options.common.strict, results);
  Strings taken = results_paths(options.folder);
  if (!options.history.empty()) taken.push_back(options.history);

  require_writable_reports(options.common, taken);
  std::optional<Trends> trends;
  if (!options.history.empty()) trends = record(results, options);
  return publish(results.report, options.common, options.folder, results.suite,
                 trends ? &*trends : nullptr);
}

}  // namespace samegrind
