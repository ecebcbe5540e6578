#include <fmt/format.h>

#include <algorithm>

#include "base/escape.h"
#include "base/phrases.h"
#include "report/formats.h"
#include "report/markdown_text.h"
#include "report/nightly.h"
#include "report/overview.h"
#include "report/totals.h"

namespace samegrind {
namespace {

std::string table_of(const Matrix& matrix, const Findings& findings) {
  constexpr size_t most_rows = 50;
  constexpr size_t most_columns = 20;
  Cells cells = cells_of(matrix, findings);
  std::map<std::string, Level> worst_of_program;
  std::map<std::string, Level> worst_of_setting;
  for (const auto& [key, cell] : cells) {
    worst_of_program[key.first] = std::max(worst_of_program[key.first], cell.worst);
    worst_of_setting[key.second] = std::max(worst_of_setting[key.second], cell.worst);
  }
  Strings programs = matrix.programs;
  std::vector<SettingSummary> settings = matrix.settings;
  if (programs.size() > most_rows) {
    std::stable_sort(programs.begin(), programs.end(),
                     [&](auto& a, auto& b) { return worst_of_program[a] > worst_of_program[b]; });
    programs.resize(most_rows);
  }
  if (settings.size() > most_columns) {
    std::stable_sort(settings.begin(), settings.end(), [&](auto& a, auto& b) {
      return worst_of_setting[a.setting.name] > worst_of_setting[b.setting.name];
    });
    settings.resize(most_columns);
  }
  std::string heading = "| program |";
  std::string rule = "|---|";
  for (const SettingSummary& summary : settings) {
    heading += " " + as_text(label_of(summary)) + " |";
    rule += "---|";
  }
  std::string table = heading + "\n" + rule + "\n";
  for (const std::string& program : programs) {
    table += "| " + as_text(program) + " |";
    for (const SettingSummary& summary : settings) {
      const Cell& cell = cells[{program, summary.setting.name}];
      table += fmt::format(" {0}{1}{0} |", cell.worst == Level::error ? "**" : "", cell.words());
    }
    table += "\n";
  }
  if (programs.size() < matrix.programs.size() || settings.size() < matrix.settings.size()) {
    table += fmt::format("\nThese are the worst {} of {} and {} of {}.\n", programs.size(),
                         count_of(matrix.programs.size(), "program"), settings.size(),
                         count_of(matrix.settings.size(), "setting"));
  }
  return table + "\n";
}

std::string section_of(const Issue& issue, const Workspace& workspace) {
  const Finding& finding = *issue.finding;
  std::string text = fmt::format("### {} {}\n\n{}", level_word(finding.level),
                                 as_text(issue.title()), as_text(message_of(finding)));
  if (const auto place = workspace.place_of(finding); place && place->line != 0)
    text += fmt::format(" ({}:{})", as_text(place->file), place->line);
  text += "\n\n";
  const Strings details = issue.details();
  if (!details.empty()) text += fenced(details, "diff");
  if (finding.level == Level::waived) return text + "Waived: " + as_text(finding.waiver) + "\n\n";
  text += as_text(finding.advice) + "\n\n";
  if (!finding.reproduce.empty() && finding.level == Level::error)
    text += fenced({harmless_line(finding.reproduce)}, "sh");
  return text;
}

}  // namespace

std::string markdown_of(const Report& report, const Surroundings& surroundings, size_t most_bytes) {
  std::string text =
      fmt::format("## samegrind: {}\n\n{}\n\n", verdict_word(report), as_text(summary_of(report)));
  if (surroundings.trends != nullptr) {
    const std::string nightly = nightly_markdown(*surroundings.trends);
    if (nightly.size() < most_bytes / 4) text += nightly;
  }
  if (report.matrix) {
    const std::string table =
        totals_markdown(*report.matrix) + table_of(*report.matrix, report.findings);
    if (table.size() < most_bytes / 2) text += table;
  }
  const std::string patch =
      report.patch.empty()
          ? ""
          : "The results hold the golden files that this run would record. If the change is meant, "
            "run this in the repository's root:\n\n" +
                fenced({harmless_line(patch_command(report, surroundings.results_folder))}, "sh");
  constexpr size_t most_issues = 50;
  constexpr size_t closing_words = 200;
  const auto add = [&](const std::string& more) {
    const bool fits = text.size() + more.size() + patch.size() + closing_words < most_bytes;
    if (fits) text += more;
    return fits;
  };
  size_t shown = 0;
  size_t left_out = 0;
  size_t routine = 0;
  for (const Issue& issue : issues_of(report.findings)) {
    if (judges_profiler(issue.finding->check) && issue.finding->level == Level::warning) {
      routine += issue.count;
    } else if (++shown > most_issues || !add(section_of(issue, surroundings.workspace))) {
      left_out += issue.count;
    }
  }
  text += patch;
  if (left_out > 0)
    text += fmt::format("- And {}; the JSON and HTML reports have all.\n",
                        count_of(left_out, "more finding"));
  if (routine > 0)
    text += fmt::format("- Faults of the profiler, not of the program: {}.\n",
                        count_of(routine, "warning"));
  for (size_t i = 0; i < std::min(report.notes.size(), most_issues); ++i) {
    const Finding& notice = report.notes[i];
    add("- Note: " +
        as_text(notice.program + (notice.program.empty() ? "" : ": ") + notice.message) + "\n");
  }
  return text + "\n";
}

}  // namespace samegrind
