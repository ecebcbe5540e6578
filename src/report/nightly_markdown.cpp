// GitHub drops inline pictures from Markdown, so its plots are rows of block characters.
#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "base/escape.h"
#include "base/phrases.h"
#include "report/markdown_text.h"
#include "report/nightly.h"
#include "report/plot.h"

namespace samegrind {
namespace {

constexpr size_t most_listed = 30;

std::string and_more(size_t count, std::string_view noun) {
  if (count <= most_listed) return "";
  return fmt::format("And {}; the HTML report has all.\n\n", count_of(count - most_listed, noun));
}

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
  for (size_t i = 0; i < std::min(trends.totals.size(), most_listed); ++i) {
    if (trends.nights.size() > 1) lines.emplace_back();
    add_sparkline(label_of(trends.totals[i]), trends.totals[i].series, lines);
  }
  const std::vector<const ProgramTrend*> programs = by_latest_change(trends);
  for (size_t i = 0; i < std::min(programs.size(), most_listed); ++i) {
    if (trends.nights.size() > 1) lines.emplace_back();
    add_sparkline("own instructions of " + programs[i]->program, programs[i]->own_cost, lines);
  }
  text += fenced(lines, "text") + and_more(programs.size(), "more program");
  const Strings changes = toolchain_changes(trends);
  for (size_t i = 0; i < std::min(changes.size(), most_listed); ++i)
    text += "- " + as_text(changes[i]) + "\n";
  return text + (changes.empty() ? "" : "\n") + and_more(changes.size(), "more change");
}

}  // namespace

std::string nightly_markdown(const Trends& trends) {
  std::string text = "**" + as_text(headline_of(trends)) + "**\n\n";
  for (const StorySection& section : sections_of(trends)) {
    text += fmt::format("### {}\n\n{}", section.title, section.lines.empty() ? "Nothing.\n" : "");
    for (size_t i = 0; i < std::min(section.lines.size(), most_listed); ++i) {
      const StoryLine& line = section.lines[i];
      text += fmt::format("- **{}**. {} {}\n", as_text(trim(line.title)), as_text(line.message),
                          as_text(line.past));
    }
    text += "\n" + and_more(section.lines.size(), "more failure");
  }
  text += "### Flake rates\n\n" + flake_caption(trends) + "\n\n";
  const std::vector<Strings> rows = flake_table(trends);
  for (size_t i = 0; i < std::min(rows.size(), most_listed + 1); ++i) {
    for (const std::string& cell : rows[i]) text += "| " + as_text(cell) + " ";
    text += i == 0 ? "|\n|---|--:|--:|--:|---|\n" : "|\n";
  }
  return text + "\n" + and_more(trends.programs.size(), "more program") +
         plots_in_markdown(trends) + "## Tonight\n\n";
}

}  // namespace samegrind
