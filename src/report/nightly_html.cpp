#include <fmt/format.h>

#include <algorithm>

#include "base/escape.h"
#include "base/phrases.h"
#include "report/nightly.h"
#include "report/plot.h"

namespace samegrind {
namespace {

/// Puts all but the first few behind one click.
std::string folded(const Strings& items, size_t shown, const std::string& opening,
                   const std::string& closing) {
  const auto middle = items.begin() + static_cast<ptrdiff_t>(std::min(items.size(), shown));
  std::string html = opening + join({items.begin(), middle}, "\n") + closing;
  if (middle == items.end()) return html + "\n";
  return fmt::format("{}<details><summary>{} more</summary>{}{}{}</details>\n", html,
                     with_commas(items.size() - shown), opening, join({middle, items.end()}, "\n"),
                     closing);
}

std::string stories_in_html(const Trends& trends) {
  std::string html = "<div class=\"stories\">\n";
  for (const StorySection& section : sections_of(trends)) {
    html += fmt::format("<section><h2>{} <span class=\"level {}\">{}</span></h2>\n", section.title,
                        section.lines.empty() ? "none" : section.tone, section.lines.size());
    Strings items;
    for (const StoryLine& line : section.lines) {
      items.push_back(fmt::format("<li><b>{}</b><p>{}</p><p class=\"hint\">{}</p></li>",
                                  markup_text(line.title), markup_text(line.message),
                                  markup_text(line.past)));
    }
    html += items.empty() ? "<p class=\"hint\">Nothing.</p>" : folded(items, 6, "<ul>", "</ul>");
    html += "</section>\n";
  }
  return html + "</div>\n";
}

std::string flakes_in_html(const Trends& trends) {
  const std::vector<Strings> rows = flake_table(trends);
  double scale = 0.01;
  for (const ProgramTrend& program : trends.programs) {
    if (program.flakes.cells > 0) scale = std::max(scale, program.flakes.high);
  }
  std::string head = R"(<div class="scroll"><table class="rates"><tr>)";
  for (const std::string& cell : rows[0]) head += "<th>" + cell;
  head += fmt::format("<th class=\"hint\">0 to {:.1f}%", 100 * scale);
  Strings items;
  for (size_t i = 1; i < rows.size(); ++i) {
    const FlakeRate& flakes = trends.programs[i - 1].flakes;
    std::string& item = items.emplace_back(flakes.flaky > 0 ? "<tr class=\"flaky\">" : "<tr>");
    for (const std::string& cell : rows[i]) item += "<td>" + markup_text(cell);
    item += "<td>";
    if (flakes.cells == 0) continue;
    item += fmt::format(
        R"(<div class="interval"><span style="left:{:.1f}%;width:{:.1f}%"></span><i style="left:{:.1f}%"></i></div>)",
        100 * flakes.low / scale, 100 * (flakes.high - flakes.low) / scale,
        100 * flakes.rate() / scale);
  }
  return "<h2>Flake rates</h2>\n<p class=\"hint\">" + flake_caption(trends) + "</p>\n" +
         folded(items, 20, head, "</table></div>");
}

std::string figure_of(const std::string& label, const Series& series, const Trends& trends,
                      int width) {
  return fmt::format("<figure><figcaption><b>{}</b> {}</figcaption>{}</figure>",
                     markup_text(shortened(label)), latest_of(series),
                     trends.nights.size() > 1 ? svg_of(series, trends, label, width) : "");
}

std::string plots_in_html(const Trends& trends) {
  std::string html = fmt::format(
      "<h2>Split functions</h2>\n<p class=\"hint\">{}</p>\n",
      trends.nights.size() == 1
          ? "Plots begin with the second night."
          : "Point at a night for its commit. A dashed line marks a change of the toolchain.");
  html +=
      "<div class=\"wide\">" + figure_of("All programs", trends.splits, trends, 1100) + "</div>\n";
  Strings totals;
  for (const TotalTrend& trend : trends.totals)
    totals.push_back(figure_of(label_of(trend), trend.series, trends, 360));
  if (!totals.empty())
    html +=
        "<h2>Totals over time</h2>\n<p class=\"hint\">The median under the first setting. Those "
        "that drift come first.</p>\n" +
        folded(totals, 24, "<div class=\"plots\">", "</div>");
  html +=
      "<h2>Own instructions</h2>\n<p class=\"hint\">The median under the first setting. Programs "
      "that changed last come first, and each plot has its own scale.</p>\n";
  Strings figures;
  for (const ProgramTrend* program : by_latest_change(trends))
    figures.push_back(figure_of(program->program, program->own_cost, trends, 360));
  html += folded(figures, 24, "<div class=\"plots\">", "</div>");
  Strings changes;
  for (const std::string& change : toolchain_changes(trends))
    changes.push_back("<li>" + markup_text(change) + "</li>");
  Strings facts;
  for (const auto& [fact, value] : trends.nights.back().provenance.machine.facts())
    facts.push_back(value);
  html += "<h2>Toolchain</h2>\n<p>" + markup_text(join(facts, ", ")) + "</p>\n";
  return html + (changes.empty() ? "" : folded(changes, 8, "<ul>", "</ul>"));
}

}  // namespace

std::string nightly_html(const Trends& trends) {
  return "<p class=\"headline\">" + markup_text(headline_of(trends)) + "</p>\n" +
         stories_in_html(trends) + flakes_in_html(trends) + plots_in_html(trends);
}

}  // namespace samegrind
