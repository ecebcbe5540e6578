#include "model/report.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "base/error.h"
#include "base/keys.h"

namespace samegrind {

MeasuredSources::Excerpt MeasuredSources::excerpt(const SourceLine& at, uint64_t before,
                                                  uint64_t after) const {
  Excerpt excerpt{at.line > before ? at.line - before : 1};
  for (SourceLine next{at.file, excerpt.first_line};
       lines.contains(at) && next.line <= at.line + after && lines.contains(next); ++next.line)
    excerpt.lines.push_back(lines.at(next));
  return excerpt;
}

Verdict Report::verdict() const {
  if (!complete) return Verdict::incomplete;
  return has_error(findings) ? Verdict::fail : Verdict::pass;
}

size_t Report::count(Level level) const {
  return static_cast<size_t>(
      std::ranges::count_if(findings, [&](const Finding& f) { return f.level == level; }));
}

uint64_t Report::split_functions() const {
  uint64_t count = 0;
  for (const ProfileSummary& profile : profiles) count += profile.splits;
  if (matrix) {
    for (const Sample& run : matrix->runs) count += run.splits;
  }
  return count;
}

bool Report::only_counts(const Finding& finding) const {
  return matrix && !matrix->shows_profiler && judges_profiler(finding.check) &&
         finding.level == Level::warning && finding.fault == Fault::profiler;
}

std::string_view name_of(Verdict verdict) {
  constexpr std::array<std::string_view, 3> names = {"pass", "fail", "incomplete"};
  return names.at(static_cast<size_t>(verdict));
}

std::string_view name_of(SettingEffect effect) {
  constexpr std::array<std::string_view, 4> names = {"baseline", "effective", "none", "unverified"};
  return names.at(static_cast<size_t>(effect));
}

Strings Matrix::cases_of_program(const std::string& program) const {
  return cases.contains(program) ? cases.at(program) : Strings{""};
}

size_t Matrix::runs_in_cell(const std::string& program, const std::string& setting) const {
  const Strings* names = find_value(cases, program);
  const auto* missing = find_value(left_out, program);
  return repeats * (names != nullptr ? names->size() : 1) -
         (missing != nullptr ? value_or_empty(*missing, setting) : 0);
}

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
