#include "checks/waivers.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "checks/snapshot.h"
#include "model/function_names.h"

namespace samegrind {
namespace {

bool allows(const std::string& pattern, const std::string& name) {
  return pattern.empty() || matches_glob(pattern, name);
}

/// With or without "valgrind-".
bool allows_profiler(const Waiver& waiver, const std::string& version) {
  return allows(waiver.profiler, version) ||
         allows(waiver.profiler, version.substr(version.find('-') + 1));
}

bool matches(const Waiver& waiver, const Finding& finding, const Matrix& matrix) {
  // A finding without a setting holds under all of them.
  const auto allows_setting = [&](const SettingSummary& s) {
    return allows(waiver.setting, s.setting.name);
  };
  const bool setting = finding.setting.empty() ? std::all_of(matrix.settings.begin(),
                                                             matrix.settings.end(), allows_setting)
                                               : allows(waiver.setting, finding.setting);
  return finding.waivable && is_named_by(finding.check, waiver.check) && setting &&
         allows(waiver.program, finding.program) && allows_profiler(waiver, matrix.profiler) &&
         (waiver.function.empty() ||
          (!finding.function.empty() &&
           selects(waiver.function, std::string(without_context(finding.function)))));
}

/// Whether the command line turned off a check that the waiver is for.
bool names_a_skipped_check(const Waiver& waiver, const Program& program, const Policy& policy) {
  const Policy usual{{program.checks, policy.sources.at(1)}};
  const Policy asked{{policy.sources.at(0)}};
  const std::vector<Check> checks = all_checks();
  return std::any_of(checks.begin(), checks.end(), [&](Check check) {
    return is_named_by(check, waiver.check) && asked.level_of(check) == Level::off &&
           usual.level_of(check) != Level::off;
  });
}

/// Whether it could match in a cell or a check of the suite that did not run this time.
bool reaches_further(const Waiver& waiver, const Suite& suite, const Policy& policy,
                     const std::set<std::pair<std::string, std::string>>& ran) {
  const bool compares_settings = is_named_by(Check::cpu_invariance, waiver.check);
  for (const Program& program : suite.programs) {
    if (!allows(waiver.program, program.name)) continue;
    if (names_a_skipped_check(waiver, program, policy)) return true;
    for (const Setting& setting : suite.settings) {
      if ((compares_settings || allows(waiver.setting, setting.name)) &&
          !ran.contains({program.name, setting.name}))
        return true;
    }
  }
  return false;
}

Finding stale(const Waiver& waiver, const std::string& what, const char* advice) {
  return {.check = Check::waiver,
          .fault = Fault::suite,
          .message = fmt::format("The waiver of {} at {}:{} {}.", waiver.check, waiver.place.file,
                                 waiver.place.line, what),
          .details = {"reason: " + waiver.reason},
          .advice = advice,
          .source = waiver.place};
}

}  // namespace

void apply_waivers(const Suite& suite, const Policy& policy, const std::string& today,
                   Report& report) {
  if (!report.matrix) return;
  const Matrix& matrix = *report.matrix;
  std::set<std::pair<std::string, std::string>> ran;
  for (const RunSummary& run : matrix.runs) ran.emplace(run.program, run.setting);
  Findings problems;
  for (const Waiver& waiver : suite.waivers) {
    if (!waiver.until.empty() && waiver.until < today) {
      problems.push_back(stale(waiver, "expired after " + waiver.until,
                               "It excuses nothing now. Mend the fault, or move the date."));
      continue;
    }
    bool used = false;
    for (Finding& finding : report.findings) {
      if (!matches(waiver, finding, matrix)) continue;
      used = true;
      if (policy.strict || finding.level == Level::waived) continue;
      finding.level = Level::waived;
      finding.waiver =
          waiver.reason + (waiver.until.empty() ? "" : " (until " + waiver.until + ")");
    }
    if (!used && !reaches_further(waiver, suite, policy, ran))
      problems.push_back(
          stale(waiver, "matches nothing",
                allows_profiler(waiver, matrix.profiler)
                    ? "If the fault is gone, remove the waiver."
                    : "It is for another profiler. Remove it once nobody uses that."));
  }
  append(report.findings, with_levels(std::move(problems), policy));
}

}  // namespace samegrind
