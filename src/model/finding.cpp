#include "model/finding.h"

#include <algorithm>
#include <array>

namespace samegrind {

std::string_view name_of(Fault fault) {
  constexpr std::array<std::string_view, 3> names = {"program", "profiler", "suite"};
  return names.at(static_cast<size_t>(fault));
}

void Finding::explain(Difference found) {
  difference = std::move(found);
  if (difference->functions.empty()) return;
  const auto is_doubtful = [](const FunctionDifference& one) {
    return !one.is_origin() || one.may_follow;
  };
  if (std::all_of(difference->functions.begin(), difference->functions.end(), is_doubtful)) {
    advisory = true;
    advice =
        "Another function of this cell allocates differently, and that alone can cause this. "
        "A waiver for this function silences it.";
  }
  const FunctionDifference& first = difference->functions.front();
  function = first.function.name;
  own = first.own;
  source = first.lines.empty() ? SourceLine{} : first.lines.front().place.source;
  if (first.library_call) source = first.library_call->line.place.source;
}

std::string message_of(const Finding& finding) {
  if (!finding.difference || finding.function.empty()) return finding.message;
  return finding.message.substr(0, finding.message.rfind('.')) + ", first in " + finding.function +
         ".";
}

void append(Findings& to, Findings more) {
  for (Finding& finding : more) to.push_back(std::move(finding));
}

bool has_error(const Findings& findings) {
  return std::any_of(findings.begin(), findings.end(),
                     [](const Finding& finding) { return finding.level == Level::error; });
}

}  // namespace samegrind
