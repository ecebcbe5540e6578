#include "tools/hunt/result.h"

#include <algorithm>
#include <cmath>

namespace samegrind {

std::string Cause::advice() const {
  if (out_of_budget) return "Raise --runs or --time, or leave them out.";
  if (source == Source::thread_schedule && changes_result)
    return "The result depends on the schedule, which is a bug, such as a race, unless its order "
           "may vary. "
           "`pin: [thread-schedule]` would only hide it.";
  return (source == Source::thread_schedule
              ? "Only the cost depends on the schedule, and the result does not. "
              : "") +
         advice_for(source, proved);
}

std::optional<double> ProgramHunt::excluded_rate() const {
  if (clean_trials == 0 || cleared.empty()) return std::nullopt;
  return 1 - std::pow(0.05, 1 / static_cast<double>(clean_trials));
}

Verdict HuntReport::verdict() const {
  bool failed = has_error(findings);
  bool complete = true;
  for (const ProgramHunt& hunt : programs) {
    const auto counts = [](const Cause& cause) { return cause.level == Level::error; };
    failed = failed || std::any_of(hunt.causes.begin(), hunt.causes.end(), counts);
    complete = complete && hunt.complete;
  }
  if (failed) return Verdict::fail;
  return complete ? Verdict::pass : Verdict::incomplete;
}

}  // namespace samegrind
