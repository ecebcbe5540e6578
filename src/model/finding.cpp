#include "model/finding.h"

#include <algorithm>
#include <array>

namespace samegrind {

std::string_view name_of(Fault fault) {
  constexpr std::array<std::string_view, 3> names = {"program", "profiler", "suite"};
  return names.at(static_cast<size_t>(fault));
}

void append(Findings& to, Findings more) {
  for (Finding& finding : more) to.push_back(std::move(finding));
}

Findings with_levels(Findings findings, const Policy& policy) {
  for (Finding& finding : findings) {
    finding.level = policy.level_of(finding.check);
    if (finding.advisory && !policy.strict) finding.level = std::min(finding.level, Level::warning);
  }
  std::erase_if(findings, [](const Finding& finding) { return finding.level == Level::off; });
  return findings;
}

bool has_error(const Findings& findings) {
  return std::any_of(findings.begin(), findings.end(),
                     [](const Finding& finding) { return finding.level == Level::error; });
}

}  // namespace samegrind
