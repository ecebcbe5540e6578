#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "base/escape.h"
#include "base/lists.h"
#include "base/phrases.h"
#include "report/formats.h"
#include "report/nightly.h"
#include "report/overview.h"
#include "report/page.h"

namespace samegrind {
namespace {

/// Keeps users' text from becoming markup, a link, a mention or the end of a table's cell.
std::string as_text(std::string_view raw) {
  std::string text;
  for (const char c : harmless_line(shortened(std::string(raw), 400))) {
    if (contains("\\`*_[]<>|~&#!$@", {&c, 1}) || (c == '/' && text.ends_with(':')) ||
        (c == '.' && text.ends_with("www")))
      text += '\\';
    text += c;
  }
  // At the start of a line, these would make a list or a heading.
  const size_t start = std::min(text.find_first_not_of(' '), text.size());
  const size_t mark = text.find_first_not_of("0123456789", start);
  if (mark != std::string::npos && contains(mark == start ? "-+=" : ".)", {&text[mark], 1}) &&
      (mark == start || mark + 1 == text.size() || text[mark + 1] == ' '))
    text.insert(mark, 1, '\\');
  return text.substr(start);
}

/// A code block that none of the lines can end.
std::string fenced(const Strings& lines, std::string_view language) {
  const std::string text = join(lines, "\n");
  std::string fence = "```";
  while (contains(text, fence)) fence += '`';
  return fmt::format("{0}{1}\n{2}\n{0}\n\n", fence, language, text);
}

std::string table_row(const Strings& cells) { return "| " + join(cells, " | ") + " |\n"; }

constexpr size_t most_listed = 30;

std::string and_more(size_t count, std::string_view noun) {
  if (count <= most_listed) return "";
  return fmt::format("And {}; the HTML report has all.\n\n", count_of(count - most_listed, noun));
}

/// GitHub drops inline pictures from Markdown, so its plots are rows of block characters.
void add_sparkline(const std::string& title, const Series& series, Strings& lines) {
  constexpr std::array bars = {"▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
  const Extent extent = extent_of(series);
  std::string plot;
  std::string marks;
  for (size_t i = 0; i < series.values.size(); ++i) {
    const std::optional<uint64_t>& value = series.values[i];
    plot += value ? bars.at(static_cast<size_t>(extent.share(*value) * (bars.size() - 1))) : " ";
    if (series.changes.contains(i)) marks += std::string(i - marks.size(), ' ') + "^";
  }
  if (!lines.empty() && series.values.size() > 1) lines.emplace_back();
  lines.push_back(harmless_line(fmt::format(
      "{}: {}{}", shortened(title), latest_of(series),
      extent.low == extent.high
          ? ""
          : fmt::format(" (range {} to {})", with_commas(extent.low), with_commas(extent.high)))));
  if (series.values.size() > 1) lines.push_back(plot);
  if (!marks.empty()) lines.push_back(marks);
}

std::string plots_in_markdown(const Trends& trends) {
  std::string text = "### Over time\n\n";
  if (trends.nights.size() == 1) {
    text += "Plots begin with the second night.\n\n";
  } else {
    text += fmt::format("One bar a night since {}; `^` marks a change of the toolchain.\n\n",
                        as_text(label_of(trends.nights[trends.first_plotted])));
  }
  Strings lines;
  add_sparkline("split functions", trends.splits, lines);
  for (const TotalTrend& total : first_few(trends.totals, most_listed))
    add_sparkline(label_of(total), total.series, lines);
  const std::vector<const ProgramTrend*> programs = by_latest_change(trends);
  for (const ProgramTrend* program : first_few(programs, most_listed))
    add_sparkline("own instructions of " + program->program, program->own_cost, lines);
  text += fenced(lines, "text") + and_more(programs.size(), "more program");
  const Strings changes = toolchain_changes(trends);
  for (const std::string& change : first_few(changes, most_listed))
    text += "- " + as_text(change) + "\n";
  return text + (changes.empty() ? "" : "\n") + and_more(changes.size(), "more change");
}

std::string nightly_markdown(const Trends& trends) {
  std::string text = "**" + as_text(headline_of(trends)) + "**\n\n";
  for (const StorySection& section : sections_of(trends)) {
    text += fmt::format("### {}\n\n{}", section.title, section.lines.empty() ? "Nothing.\n" : "");
    for (const StoryLine& line : first_few(section.lines, most_listed)) {
      text += fmt::format("- **{}**. {} {}\n", as_text(trim(line.title)), as_text(line.message),
                          as_text(line.past));
    }
    text += "\n" + and_more(section.lines.size(), "more failure");
  }
  text += "### Flake rates\n\n" + flake_caption(trends) + "\n\n";
  const std::vector<Strings> rows = flake_table(trends);
  for (const Strings& row : first_few(rows, most_listed + 1))
    text += table_row(strings_of(row, as_text)) +
            (&row == rows.data() ? "|---|--:|--:|--:|---|\n" : "");
  return text + "\n" + and_more(trends.programs.size(), "more program") +
         plots_in_markdown(trends) + "## Tonight\n\n";
}

std::string totals_markdown(const Matrix& matrix) {
  constexpr size_t most = 50;
  const std::vector<TotalRow> rows = total_rows(matrix, false);
  if (rows.empty()) return "";
  std::string text =
      fmt::format("**{}**\n\n| measurement | base | head | change |\n|---|--:|--:|---|\n",
                  as_text(totals_heading(matrix)));
  for (const TotalRow& row : first_few(rows, most)) {
    const std::string change = row.is_over_limit()
                                   ? fmt::format("**{}, {}**", row.change_text(), row.limit_text())
                                   : row.change_text();
    text += fmt::format("| {}: {} | {} | {} | {} |\n", as_text(row.label), row.metric,
                        row.base_text(), replace_all(row.head_text(), "~", "≈"), change);
  }
  if (rows.size() > most)
    text += fmt::format("\nAnd {} more; the JSON and HTML reports have all.\n",
                        with_commas(rows.size() - most));
  return text + "\n";
}

std::string reach_markdown(const Reach& reach) {
  if (reach.lines.empty()) return "";
  std::string text =
      fmt::format("{0}{1}{0}\n\n", reach.is_none ? "**" : "", as_text(reach.lines[0]));
  for (size_t i = 1; i < reach.lines.size(); ++i) text += "- " + as_text(reach.lines[i]) + "\n";
  return text + (reach.lines.size() > 1 ? "\n" : "");
}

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
    std::ranges::stable_sort(programs, std::greater(),
                             [&](auto& name) { return worst_of_program[name]; });
    programs.resize(most_rows);
  }
  if (settings.size() > most_columns) {
    const auto worst = [&](auto& summary) { return worst_of_setting[summary.setting.name]; };
    std::ranges::stable_sort(settings, std::greater(), worst);
    settings.resize(most_columns);
  }
  Strings heading = {"program"};
  std::string rule = "|---|";
  for (const SettingSummary& summary : settings) {
    heading.push_back(as_text(label_of(summary)));
    rule += "---|";
  }
  std::string table = table_row(heading) + rule + "\n";
  for (const std::string& program : programs) {
    const auto words = [&](const SettingSummary& summary) {
      const Cell& cell = cells[{program, summary.setting.name}];
      return cell.worst == Level::error ? "**" + cell.words() + "**" : cell.words();
    };
    table += table_row(Strings{as_text(program)} + strings_of(settings, words));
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
  if (!finding.trailer.empty()) text += fenced({harmless_line(finding.trailer)}, "text");
  if (!finding.reproduce.empty() && finding.level == Level::error)
    text += fenced({harmless_line(finding.reproduce)}, "sh");
  return text;
}

}  // namespace

std::string markdown_of(const Report& report, const Surroundings& surroundings, size_t most_bytes) {
  std::string text =
      fmt::format("## samegrind: {}\n\n{}{}\n\n", verdict_word(report.verdict()).text,
                  reach_markdown(reach_of(report, 10)), as_text(summary_of(report)));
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
    if (report.only_counts(*issue.finding)) continue;
    if (judges_profiler(issue.finding->check) && issue.finding->level == Level::warning) {
      routine += issue.findings.size();
    } else if (++shown > most_issues || !add(section_of(issue, surroundings.workspace))) {
      left_out += issue.findings.size();
    }
  }
  text += patch;
  if (left_out > 0)
    text += fmt::format("- And {}; the JSON and HTML reports have all.\n",
                        count_of(left_out, "more finding"));
  if (routine > 0)
    text += fmt::format("- Faults of the profiler, not of the program: {}.\n",
                        count_of(routine, "warning"));
  const Strings notes = texts_of_notes(report.notes);
  for (const std::string& note : first_few(notes, most_issues))
    add("- Note: " + as_text(note) + "\n");
  return text + "\n";
}

}  // namespace samegrind
