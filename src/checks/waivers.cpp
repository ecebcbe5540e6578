#include "checks/waivers.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "checks/levels.h"
#include "difference/functions.h"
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

bool names_function(const Waiver& waiver, std::string_view function) {
  const std::string_view name = without_context(function);
  return !name.empty() && (selects(waiver.function, std::string(name)) ||
                           selects(waiver.function, std::string(without_clone_suffix(name))));
}

/// In all but the function.
bool matches(const Waiver& waiver, const Finding& finding, const Matrix& matrix) {
  // A finding without a setting holds under all of them.
  const auto allows_setting = [&](const SettingSummary& s) {
    return allows(waiver.setting, s.setting.name);
  };
  const bool setting = finding.setting.empty() ? std::all_of(matrix.settings.begin(),
                                                             matrix.settings.end(), allows_setting)
                                               : allows(waiver.setting, finding.setting);
  return finding.waivable && is_named_by(finding.check, waiver.check) && setting &&
         allows(waiver.program, finding.program) && allows_profiler(waiver, matrix.profiler);
}

/// Takes out what the waiver covers. Where own code runs alike and only pays more in a library, the
/// name of a function that differs in there does as well as the caller's.
Difference take_covered(const Waiver& waiver, Difference& difference) {
  std::set<std::string> payers;
  std::set<std::string> covered;
  for (const FunctionDifference& found : difference.functions) {
    if (found.library_call) payers.insert(found.function.name);
  }
  for (const FunctionDifference& found : difference.functions) {
    if ((found.is_origin() || payers.contains(found.origin)) &&
        names_function(waiver, found.function.name))
      covered.insert(found.origin);
  }
  return take_origins(difference,
                      [&](const std::string& origin) { return covered.contains(origin); });
}

/// Returns whether the waiver covers any of the findings, or would if it were not for `strict`.
bool apply_waiver(const Waiver& waiver, bool strict, Report& report) {
  bool used = false;
  Findings& findings = report.findings;
  for (size_t i = 0; i < findings.size(); ++i) {
    if (!matches(waiver, findings[i], *report.matrix)) continue;
    const bool by_origin = !waiver.function.empty() && findings[i].difference;
    Difference rest = by_origin ? *findings[i].difference : Difference{};
    Difference covered = take_covered(waiver, rest);
    if (by_origin ? covered.functions.empty()
                  : !waiver.function.empty() && !names_function(waiver, findings[i].function))
      continue;
    used = true;
    if (strict || !findings[i].waiver.empty()) continue;
    if (!rest.functions.empty()) {
      Finding uncovered = findings[i];
      uncovered.explain(std::move(rest));
      findings[i].explain(std::move(covered));
      findings.insert(findings.begin() + static_cast<ptrdiff_t>(i++), std::move(uncovered));
    }
    findings[i].waiver =
        waiver.reason + (waiver.until.empty() ? "" : " (until " + waiver.until + ")");
    decide_level(findings[i], findings[i].level, strict);
  }
  return used;
}

/// Whether the command line turned off a check that the waiver is for.
bool names_a_skipped_check(const Waiver& waiver, const Program& program, const Suite& suite,
                           const Selection& selection) {
  const Policy usual{{program.checks, suite.checks}};
  const Policy asked{{selection.checks}};
  const std::vector<Check> checks = all_checks();
  return std::any_of(checks.begin(), checks.end(), [&](Check check) {
    return is_named_by(check, waiver.check) && asked.level_of(check) == Level::off &&
           usual.level_of(check) != Level::off;
  });
}

/// Whether it could match in a cell or a check of the suite that did not run this time.
bool reaches_further(const Waiver& waiver, const Suite& suite, const Selection& selection,
                     const std::set<std::pair<std::string, std::string>>& ran) {
  const bool compares_settings = is_named_by(Check::cpu_invariance, waiver.check);
  for (const Program& program : suite.programs) {
    if (!allows(waiver.program, program.name)) continue;
    if (names_a_skipped_check(waiver, program, suite, selection)) return true;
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

void apply_waivers(const Suite& suite, const Selection& selection, const std::string& today,
                   Report& report) {
  if (!report.matrix) return;
  const Matrix& matrix = *report.matrix;
  std::set<std::pair<std::string, std::string>> ran;
  for (const Measurement& run : matrix.runs) ran.emplace(run.program, run.setting);
  Findings problems;
  for (const Waiver& waiver : suite.waivers) {
    if (!waiver.until.empty() && waiver.until < today) {
      problems.push_back(stale(waiver, "expired after " + waiver.until,
                               "It excuses nothing now. Mend the fault, or move the date."));
      continue;
    }
    if (!apply_waiver(waiver, selection.strict, report) &&
        !reaches_further(waiver, suite, selection, ran))
      problems.push_back(
          stale(waiver, "matches nothing",
                allows_profiler(waiver, matrix.profiler)
                    ? "If the fault is gone, remove the waiver."
                    : "It is for another profiler. Remove it once nobody uses that."));
  }
  append(report.findings,
         with_levels(std::move(problems), {{selection.checks, suite.checks}, selection.strict}));
}

}  // namespace samegrind
