#include <fmt/format.h>
#include <tbb/parallel_for.h>

#include <algorithm>
#include <optional>

#include "base/files.h"
#include "base/phrases.h"
#include "cli/commands/commands.h"
#include "cli/commands/profile_paths.h"
#include "cli/commands/publish.h"
#include "engine/own_code.h"
#include "engine/run_check.h"
#include "engine/symbolizer.h"
#include "judge/checks/attribution.h"
#include "judge/checks/contiguity.h"
#include "profile/profile_file.h"
#include "runs/results/measured_sources.h"

namespace samegrind {
namespace {

struct Checked {
  ProfileSummary summary;
  Findings findings;
  bool has_costs = false;
  bool from_callgrind = false;
  /// Kept rather than thrown, so that the one reported does not depend on the threads.
  std::optional<Error> error;
};

Finding nothing_collected(const std::string& what) {
  return {.check = Check::run,
          .fault = Fault::profiler,
          .message = what + ", so nothing was checked.",
          .advice = "Check the profiler's arguments, such as the name in --toggle-collect."};
}

/// `symbolizer` is null unless attribution is checked.
Checked check_file(const std::string& path, Symbolizer* symbolizer) {
  const Reading reading =
      read_profile_file(path, symbolizer != nullptr ? Detail::records : Detail::outline);
  Checked checked{.summary = {path},
                  .findings = check_format(reading),
                  .from_callgrind = reading.profile.from_callgrind()};
  if (reading.whole) {
    Findings splits = check_contiguity(reading.profile);
    Totals totals = totals_of(reading.profile);
    checked.summary = {path, std::move(totals.events), std::move(totals.costs), splits.size()};
    checked.has_costs = reading.profile.has_costs();
    // One dump or one thread among several may well be empty; a whole run may not.
    const Part& first = reading.profile.parts.front();
    const bool is_whole_run =
        first.number == 1 && first.thread == 0 && reading.profile.parts.back().is_final();
    if (!checked.has_costs && is_whole_run)
      checked.findings.push_back(nothing_collected("The profile has no costs"));
    append(checked.findings, check_end(reading, path));
    append(checked.findings, std::move(splits));
  }
  if (reading.whole && symbolizer != nullptr) {
    const OwnCode own =
        own_code_among(objects_in({&reading.profile, 1}), "", {},
                       [&](std::string_view object) { return symbolizer->is_program(object); });
    append(checked.findings,
           check_attribution(reading.profile, path == "-" ? std::nullopt : modification_time(path),
                             own, false, *symbolizer));
  }
  for (Finding& finding : checked.findings) finding.profile = path;
  return checked;
}

Report report_of(std::vector<Checked>& files, const Policy& policy) {
  Report report;
  size_t foreign = 0;
  for (Checked& file : files) {
    if (file.error) throw Error(*file.error);
    report.profiles.push_back(std::move(file.summary));
    append(report.findings, with_levels(std::move(file.findings), policy));
    if (!file.from_callgrind && file.has_costs) ++foreign;
  }
  const auto has_costs = [](const Checked& file) { return file.has_costs; };
  if (!has_error(report.findings) && std::none_of(files.begin(), files.end(), has_costs)) {
    report.findings.push_back(nothing_collected("No profile has any readable costs"));
    report.findings.back().profile = report.profiles.front().path;
  }
  if (foreign > 0) {
    report.notes.push_back(
        note(fmt::format("contiguity is not judged in {} that Callgrind did not write",
                         count_of(foreign, "profile"))));
  }
  return report;
}

}  // namespace

ExitStatus check_command(const CheckOptions& options) {
  // Judging the profiler is this command's whole job, so here its faults are errors.
  const Policy policy{{levels_of(options.common), {{"profiler", Level::error}}},
                      options.common.strict};

  const ProfilePaths found = find_profiles(options.paths);
  require_writable_reports(options.common, found.paths);
  const bool attribution = (options.attribution || policy.layers[0].contains("attribution")) &&
                           policy.level_of(Check::attribution) != Level::off;
  Symbolizer symbolizer(cache_of(options.common));
  std::vector<Checked> files(found.paths.size());
  with_threads(jobs_of(options.common), [&] {
    tbb::parallel_for(size_t{0}, files.size(), [&](size_t i) {
      try {
        files[i] = check_file(found.paths[i], attribution ? &symbolizer : nullptr);
      } catch (const Error& error) {
        files[i].error = error;
      }
    });
  });
  Report report = report_of(files, policy);
  if (!found.skipped.empty()) {
    report.notes.push_back(note("passed over what is no profile: " + list_of(found.skipped, 2)));
  }
  take_sources(report);
  return publish(report, options.common, "", "");
}

}  // namespace samegrind
