#include "judge/checks/waivers.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "base/phrases.h"
#include "judge/difference/functions.h"
#include "model/function_names.h"
#include "runs/trees/trailers.h"
#include "suite/cpu_features.h"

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

/// For a trailer. The name may also be written as reports write it, or as `region` does.
bool names_measurement(const Waiver& waiver, const std::string& program, const std::string& name) {
  return allows(waiver.pattern, program) || allows(waiver.pattern, case_label(program, name)) ||
         allows(waiver.pattern, program + "/" + name) ||
         (waiver.pattern.starts_with(program + "/") &&
          selects(waiver.pattern.substr(program.size() + 1), name));
}

/// In all but the function.
bool matches(const Waiver& waiver, const Finding& finding, const WaiverContext& context) {
  // A finding without a setting holds under all of them.
  const auto allows_setting = [&](const std::string& name) { return allows(waiver.setting, name); };
  const bool setting = finding.setting.empty()
                           ? std::ranges::all_of(context.settings, allows_setting)
                           : allows_setting(finding.setting);
  return finding.waivable && finding.level != Level::note &&
         is_named_by(finding.check, waiver.check) && setting &&
         allows(waiver.program, finding.program) &&
         names_measurement(waiver, finding.program, finding.measurement) &&
         (allows(waiver.measurement, finding.measurement) ||
          selects(waiver.measurement, finding.measurement)) &&
         allows_profiler(waiver, context.profiler);
}

void waive(const Waiver& waiver, Finding& finding) {
  finding.waiver = waiver.reason + (waiver.until.empty() ? "" : " (until " + waiver.until + ")");
  decide_level(finding, finding.level, false);
}

/// Takes out what the waiver covers. Where own code runs alike and only pays more in a library, the
/// name of a function that differs in there does as well as the caller's.
Difference take_covered(const Waiver& waiver, Difference& difference) {
  std::set<FunctionName> named_below;
  for (const FunctionDifference& found : difference.functions) {
    if (names_function(waiver, found.function.name)) named_below.insert(found.origin);
  }
  return take_origins(difference, [&](const FunctionDifference& origin) {
    return names_function(waiver, origin.function.name) ||
           (origin.library_call && named_below.contains(origin.function));
  });
}

/// Takes out what the waiver's functions pay. The finding is waived only if the rest is within its
/// limit. Returns whether they pay any of it.
bool waive_growth(const Waiver& waiver, const WaiverContext& context, Finding& finding,
                  Growth rest) {
  const auto is_covered = [&](const GrownLine& grown) {
    return names_function(waiver, grown.place.function) ||
           names_function(waiver, grown.place.host());
  };
  for (const GrownLine& grown : rest.grown_lines)
    rest.waived += is_covered(grown) ? grown.growth : 0;
  if (std::erase_if(rest.grown_lines, is_covered) == 0) return false;
  if (context.strict || !finding.waiver.empty()) return true;
  rest.breaks_limit() ? finding.explain(std::move(rest)) : waive(waiver, finding);
  return true;
}

/// Without the baseline's lines, all that is known is that a function has grown by no more than it
/// costs now.
bool waive_unexplained_growth(const Waiver& waiver, const WaiverContext& context,
                              Finding& finding) {
  if (!names_function(waiver, finding.place.function)) return false;
  Growth rest = finding.growth.value();
  for (const GrownLine& grown : rest.grown_lines) {
    if (!names_function(waiver, grown.place.function) &&
        !names_function(waiver, grown.place.host()))
      rest.waived -= grown.growth;
  }
  // The other functions alone now cost more than all did before.
  rest.waived += rest.total.after;
  if (context.strict || !finding.waiver.empty() || rest.breaks_limit()) return true;
  waive(waiver, finding);
  finding.waiver +=
      "; a golden file has no costs by function, so growth elsewhere was not judged, as --against "
      "would";
  return true;
}

/// By how many percent it has grown, less what is waived; 0 if that is within its limit. A count
/// that was 0 is taken for 1, so that some percentage covers it.
double percent_to_accept(const Finding& finding) {
  if (!finding.growth) return 0;
  const Growth& growth = *finding.growth;
  const Change rest{growth.total.before, growth.total.after - growth.waived};
  if (!growth.limit.grows_too_much(rest)) return 0;
  return static_cast<double>(rest.size() * 100) /
         static_cast<double>(std::max<Amount>(rest.before, 1));
}

/// For a trailer. Returns whether the finding is of a growth.
bool accept_growth(const Waiver& waiver, const WaiverContext& context, Finding& finding) {
  const double percent = percent_to_accept(finding);
  if (!finding.growth || percent == 0 || waiver.percent == 0) return false;
  if (context.strict || !finding.waiver.empty()) return true;
  const std::string record = fmt::format("commit {} accepts +{}%", waiver.commit, waiver.percent);
  if (percent > waiver.percent) {
    finding.details.push_back(record + ", which is not enough");
  } else if (finding.growth->breaks_cap()) {
    finding.details.push_back(record + ", which does not lift the cap");
    finding.advice = "If that is meant, raise `max`.";
    finding.growth->limit.growth.reset();
  } else {
    waive({.reason = fmt::format("{} ({})", waiver.reason, record)}, finding);
  }
  return true;
}

/// Gives each growth that is left the line that accepts all settings and metrics of its
/// measurement.
void offer_trailers(Findings& findings) {
  std::map<std::pair<std::string, std::string>, std::vector<Finding*>> by_measurement;
  for (Finding& finding : findings) {
    if (finding.waiver.empty() && !finding.advisory && percent_to_accept(finding) > 0)
      by_measurement[{finding.program, finding.measurement}].push_back(&finding);
  }
  for (const auto& [names, grown] : by_measurement) {
    double most = 0;
    for (const Finding* finding : grown) most = std::max(most, percent_to_accept(*finding));
    const double steps = most < 10 ? 10 : 1;
    for (Finding* finding : grown) {
      finding->trailer = trailer_for(names.first, names.second, std::ceil(most * steps) / steps);
      finding->advice = fmt::format(
          "If the growth is meant, {}put this line into a commit's message, with your reason:",
          finding->growth.value().breaks_cap() ? "raise `max`, and " : "");
    }
  }
}

/// Returns whether the waiver covers any of the findings, or would if it were not for `strict`.
bool apply_waiver(const Waiver& waiver, const WaiverContext& context, Findings& findings) {
  bool used = false;
  for (size_t i = 0; i < findings.size(); ++i) {
    if (!matches(waiver, findings[i], context)) continue;
    if (!waiver.commit.empty()) {
      used = accept_growth(waiver, context, findings[i]) || used;
      continue;
    }
    if (const auto& growth = findings[i].growth;
        !waiver.function.empty() && growth && growth->has_baseline_lines) {
      used = waive_growth(waiver, context, findings[i], *growth) || used;
      continue;
    }
    if (findings[i].growth && !waiver.function.empty()) {
      used = waive_unexplained_growth(waiver, context, findings[i]) || used;
      continue;
    }
    const bool by_origin = !waiver.function.empty() && findings[i].difference;
    Difference rest = by_origin ? *findings[i].difference : Difference{};
    Difference covered = take_covered(waiver, rest);
    if (by_origin ? covered.functions.empty()
                  : !waiver.function.empty() && !names_function(waiver, findings[i].place.function))
      continue;
    used = true;
    if (context.strict || !findings[i].waiver.empty()) continue;
    if (!rest.functions.empty()) {
      Finding uncovered = findings[i];
      uncovered.explain(std::move(rest));
      decide_level(uncovered, uncovered.level, false);
      findings[i].explain(std::move(covered));
      findings.insert(findings.begin() + static_cast<ptrdiff_t>(i++), std::move(uncovered));
    }
    waive(waiver, findings[i]);
  }
  return used;
}

/// Whether the command line turned off a check that the waiver is for.
bool names_a_skipped_check(const Waiver& waiver, const Program& program, const Suite& suite,
                           const Selection& selection) {
  const Policy usual{{program.checks, suite.checks}};
  const Policy asked{{selection.checks}};
  const std::vector<Check> checks = all_checks();
  return std::ranges::any_of(checks, [&](Check check) {
    return is_named_by(check, waiver.check) && asked.level_of(check) == Level::off &&
           usual.level_of(check) != Level::off;
  });
}

/// Whether it could match in a cell or a check of the suite that did not run this time.
bool reaches_further(const Waiver& waiver, const ExpandedSuite& suite, const Selection& selection,
                     const std::set<std::pair<std::string, std::string>>& ran) {
  // `auto` picks other settings on another machine.
  for (const Setting& setting :
       suite.settings_were_chosen ? candidate_settings() : std::vector<Setting>()) {
    const auto is_picked = [&](const Setting& picked) {
      return allows(waiver.setting, picked.name);
    };
    if (allows(waiver.setting, setting.name) && std::ranges::none_of(suite.settings, is_picked))
      return true;
  }
  const bool compares_settings = is_named_by(Check::cpu_invariance, waiver.check);
  for (const Case& subject : suite.cases) {
    const Program& program = *subject.program;
    if (!allows(waiver.program, program.name) ||
        !(subject.id.name.empty() || allows(waiver.measurement, subject.id.name)))
      continue;
    if (names_a_skipped_check(waiver, program, suite.written, selection)) return true;
    for (const Setting& setting : suite.settings) {
      if ((compares_settings || allows(waiver.setting, setting.name)) &&
          !ran.contains({subject.key(), setting.name}))
        return true;
    }
  }
  return false;
}

bool has_expired(const Waiver& waiver, const std::string& today) {
  return !waiver.until.empty() && waiver.until < today;
}

Finding stale(const Waiver& waiver, const std::string& what, const char* advice) {
  return {.check = Check::waiver,
          .fault = Fault::suite,
          .message = fmt::format("The waiver of {} at {}:{} {}.", waiver.check, waiver.place.file,
                                 waiver.place.line, what),
          .details = {"reason: " + waiver.reason},
          .advice = advice,
          .place = {{.source = waiver.place}}};
}

/// A trailer is no fault just because a later commit has mended the slowdown.
void check_pattern(const Waiver& waiver, const Selection& selection, const Report& report,
                   Findings& problems) {
  const auto is_named = [&](const Total& total) {
    return names_measurement(waiver, total.program, total.name);
  };
  if (!report.complete || selection.shard || !selection.programs.empty() ||
      !selection.measurements.empty() ||
      std::ranges::any_of(report.matrix.value().totals, is_named))
    return;
  problems.push_back(
      {.check = Check::waiver,
       .fault = Fault::suite,
       .message = fmt::format("The trailer for {} in commit {} matches no measurement.",
                              in_quotes(waiver.pattern), waiver.commit),
       .advice = "It accepts nothing. Its pattern must match PROGRAM or PROGRAM/NAME."});
}

}  // namespace

void mark_waived(const Suite& suite, const WaiverContext& context, Findings& findings) {
  for (const Waiver& waiver : suite.waivers) {
    if (!has_expired(waiver, context.today)) apply_waiver(waiver, context, findings);
  }
}

void apply_waivers(const ExpandedSuite& suite, const Selection& selection, const std::string& today,
                   Report& report) {
  if (!report.matrix) return;
  const Matrix& matrix = *report.matrix;
  std::set<std::pair<std::string, std::string>> ran;
  for (const Sample& run : matrix.runs) ran.emplace(run.key_of_case(), run.setting);
  WaiverContext context{.profiler = matrix.profiler, .strict = selection.strict, .today = today};
  for (const SettingSummary& summary : matrix.settings)
    context.settings.push_back(summary.setting.name);
  Findings problems;
  for (const Waiver& waiver : suite.written.waivers) {
    if (has_expired(waiver, today)) {
      problems.push_back(stale(waiver, "expired after " + waiver.until,
                               "It no longer applies. Fix the fault, or move the date."));
      continue;
    }
    if (apply_waiver(waiver, context, report.findings)) continue;
    if (!waiver.commit.empty()) {
      check_pattern(waiver, selection, report, problems);
    } else if (allows_profiler(waiver, matrix.profiler) &&
               !reaches_further(waiver, suite, selection, ran)) {
      problems.push_back(
          stale(waiver, "matches nothing", "If the fault is gone, remove the waiver."));
    }
  }
  if (selection.reads_trailers && !selection.strict) offer_trailers(report.findings);
  append(report.findings,
         with_levels(std::move(problems),
                     {{selection.checks, suite.written.checks}, selection.strict}));
}

}  // namespace samegrind
