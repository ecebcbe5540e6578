#include "model/results.h"

#include <fmt/format.h>

#include "base/error.h"

namespace samegrind {

void change_levels(const Levels& asked, bool strict, Results& results) {
  const auto changed = [&](Check check, Level stored) {
    const Levels before = {
        {std::string(name_of(check)), stored == Level::waived ? Level::warning : stored}};
    return Policy{{asked, before}, strict}.level_of(check);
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
  if (asked.empty() && !strict) return;
  if (results.report.matrix && (strict || names_profiler_check(asked)))
    results.report.matrix->shows_profiler = true;
  for (Finding& finding : results.report.findings) {
    const bool was_strict = finding.advisory && finding.level == Level::error;
    decide_level(finding, changed(finding.check, finding.level), strict || was_strict);
  }
  std::erase_if(results.report.findings, [](const Finding& f) { return f.level == Level::off; });
}

}  // namespace samegrind
