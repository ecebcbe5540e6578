#include <fmt/format.h>

#include <algorithm>
#include <optional>
#include <set>

#include "base/error.h"
#include "base/files.h"
#include "base/phrases.h"
#include "cli/commands/common.h"
#include "engine/own_code.h"
#include "engine/run_check.h"
#include "engine/symbolizer.h"
#include "judge/checks/checks.h"
#include "profile/profile_file.h"
#include "runs/results/sources.h"

namespace samegrind {
namespace {

struct ProfilePaths {
  /// In the order of the arguments; sorted within a folder. "-" is standard input.
  Strings paths;
  /// The files in folders that are no profiles.
  Strings skipped;
};

/// With `--separate-threads=yes`, Callgrind leaves this file empty and writes the threads beside
/// it.
bool is_empty_base_file(const std::string& path) {
  return is_file(path) && is_file(path + "-01") && read_file(path, 1).empty();
}

/// A file that is named like a profile counts whatever it holds: passing over one that is empty or
/// damaged would be a silent pass.
bool is_profile(const std::string& path) {
  if (file_name(path).starts_with("callgrind.out")) return !is_empty_base_file(path);
  return is_profile_file(path);
}

void search(const std::string& folder, std::set<std::string>& visited, ProfilePaths& found) {
  if (!visited.insert(real_path(folder)).second) return;
  for (const std::string& name : list_folder(folder)) {
    const std::string path = join_path(folder, name);
    if (is_folder(path)) {
      search(path, visited, found);
    } else if (is_file(path)) {
      (is_profile(path) ? found.paths : found.skipped).push_back(path);
    }
  }
}

/// Expands folders to the profiles in and below them. Throws if a folder holds no profile.
ProfilePaths find_profiles(const Strings& arguments) {
  if (std::ranges::count(arguments, "-") > 1) {
    throw input_error("standard input can be read only once");
  }
  ProfilePaths found;
  for (const std::string& argument : arguments) {
    if (argument == "-" || !is_folder(argument)) {
      (arguments.size() > 1 && is_empty_base_file(argument) ? found.skipped : found.paths)
          .push_back(argument);
      continue;
    }
    const size_t before = found.paths.size();
    std::set<std::string> visited;
    search(argument, visited, found);
    if (found.paths.size() == before) throw input_error(argument + ": no profile in this folder");
  }
  if (found.paths.empty())
    throw input_error(found.skipped.front() + ": not a profile: it is empty");
  return found;
}

struct Checked {
  ProfileSummary summary;
  Findings findings;
  bool has_costs = false;
  bool from_callgrind = false;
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
    report.profiles.push_back(std::move(file.summary));
    append(report.findings, with_levels(std::move(file.findings), policy));
    if (!file.from_callgrind && file.has_costs) ++foreign;
  }
  if (!has_error(report.findings) && std::ranges::none_of(files, &Checked::has_costs)) {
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

ExitStatus check_command(const Options& options) {
  if (options.arguments.empty()) throw input_error("check needs a profile, a folder, or -");
  // Judging the profiler is this command's whole job, so here its faults are errors.
  const Policy policy{{levels_of(options), {{"profiler", Level::error}}}, options.strict};

  const ProfilePaths found = find_profiles(options.arguments);
  require_writable_reports(options, found.paths);
  const bool attribution = (options.attribution || policy.layers[0].contains("attribution")) &&
                           policy.level_of(Check::attribution) != Level::off;
  Symbolizer symbolizer(cache_of(options));
  std::vector<Checked> files(found.paths.size());
  with_threads(jobs_of(options), [&] {
    for_each_index(files.size(), [&](size_t i) {
      files[i] = check_file(found.paths[i], attribution ? &symbolizer : nullptr);
    });
  });
  Report report = report_of(files, policy);
  if (!found.skipped.empty()) {
    report.notes.push_back(note("passed over what is no profile: " + list_of(found.skipped, 2)));
  }
  take_sources(report);
  return publish(report, options, "", "");
}

}  // namespace samegrind
