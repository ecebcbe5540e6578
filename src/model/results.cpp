#include "model/results.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/error.h"

namespace samegrind {

Level ProgramSummary::level_of(Check check) const {
  const auto it = levels.find(name_of(check));
  return it != levels.end() ? it->second : Level::off;
}

void change_levels(const Policy& policy, Results& results) {
  const Levels& asked = policy.sources.at(0);
  const auto is_named = [&](Check check) {
    return std::any_of(asked.begin(), asked.end(),
                       [&](auto& entry) { return is_named_by(check, entry.first); });
  };
  const auto changed = [&](Check check, Level level) {
    if (is_named(check)) return policy.level_of(check);
    return policy.strict && level != Level::off ? Level::error : level;
  };
  for (auto& [name, program] : results.programs) {
    for (const Check check : all_checks()) {
      const Level level = changed(check, program.level_of(check));
      if (program.level_of(check) != Level::off) {
        program.levels[std::string(name_of(check))] = level;
      } else if (level != Level::off && asked.contains(name_of(check))) {
        throw input_error(
            fmt::format("--check: {} was not checked when {} ran", name_of(check), name));
      }
    }
  }
  Findings& findings = results.report.findings;
  for (Finding& finding : findings) {
    const Level level = changed(finding.check, finding.level);
    if (!finding.waivable ||
        (finding.level == Level::waived && !policy.strict && level != Level::off))
      continue;
    finding.level = finding.advisory && !policy.strict
                        ? std::min(level, std::max(finding.level, Level::warning))
                        : level;
    finding.waiver.clear();
  }
  std::erase_if(findings, [](const Finding& finding) { return finding.level == Level::off; });
}

}  // namespace samegrind
