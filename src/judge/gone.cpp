#include "judge/gone.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/keys.h"
#include "base/phrases.h"
#include "judge/checks/regression.h"
#include "symbols/demangle.h"

namespace samegrind {
namespace {

/// A pattern may match any number of functions that were never out of line. But one that was
/// measured, and is inlined now, could grow unseen.
Findings inlined_since(const Baseline& baseline, const Case& subject, const Strings& present) {
  const Program& program = *subject.program;
  Findings findings;
  for (const std::string& region : value_or_empty(baseline.listed, program.name)) {
    if (is_among(region, present) || (!is_among(region, subject.inlined_away) &&
                                      !is_among(unqualified_name(region), subject.inlined_away)))
      continue;
    findings.push_back(
        {.check = Check::regression,
         .fault = Fault::suite,
         .message = fmt::format(
             "The region {} was inlined away since {}, so its work is no longer measured.",
             in_quotes(region), baseline.name),
         .advice = "Mark it noinline, or make `region` name a function that calls it instead.",
         .program = program.name});
    findings.back().measurement = region;
  }
  return findings;
}

}  // namespace

Findings gone_since(const Baseline& baseline, const ExpandedSuite& suite,
                    const std::map<std::string, Strings>& present, const Selection& selection) {
  Findings findings;
  for (const auto& [program, names] : baseline.listed) {
    const std::string gone = present.contains(program)
                                 ? on_gone_measurements(baseline.name, names, present.at(program))
                                 : "the baseline has this program, but the suite no longer does";
    if (!gone.empty()) findings.push_back(note(gone, program));
  }
  for (const Case& subject : suite.cases) {
    if (!subject.inlined_away.empty() && selection.measurements.empty())
      append(findings, inlined_since(baseline, subject, present.at(subject.program->name)));
  }
  return findings;
}

}  // namespace samegrind
