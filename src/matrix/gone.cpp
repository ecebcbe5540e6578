#include "matrix/gone.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/keys.h"
#include "base/phrases.h"
#include "checks/regression.h"
#include "symbols/demangle.h"

namespace samegrind {
namespace {

/// A pattern may match any number of functions that were never out of line. But one that was
/// measured, and is inlined now, could grow unseen.
Findings inlined_since(const Baseline& baseline, const Program& program, const Strings& present) {
  Findings findings;
  for (const std::string& region : value_or_empty(baseline.listed, program.name)) {
    if (is_among(region, present) || (!is_among(region, program.inlined_away) &&
                                      !is_among(unqualified_name(region), program.inlined_away)))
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

void record_gone(const Baseline& baseline, const std::map<std::string, Strings>& present,
                 PlanRecord& record) {
  for (const auto& [program, units] : baseline.listed) {
    if (!present.contains(program)) {
      record.gone.push_back(
          {program, "the baseline has this program, but the suite no longer does"});
    } else if (std::string notice = on_gone_measurements(baseline.name, units, present.at(program));
               !notice.empty()) {
      record.gone.push_back({program, std::move(notice)});
    }
  }
  if (!record.selection.measurements.empty()) return;
  for (const Program& program : record.suite.programs) {
    if (!program.inlined_away.empty())
      append(record.inlined_away, inlined_since(baseline, program, present.at(program.name)));
  }
}

}  // namespace samegrind
