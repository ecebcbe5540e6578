#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "base/escape.h"
#include "base/keys.h"
#include "base/phrases.h"
#include "report/html.h"
#include "report/nightly.h"
#include "report/page.h"

namespace samegrind {
namespace {

constexpr double plot_width = 360;
constexpr double plot_height = 130;
constexpr double plot_top = 14;
constexpr double plot_bottom = plot_height - 24;

/// Where nights and values lie in the picture.
struct Axes {
  Extent extent;
  double left = 0;
  double step = 0;

  [[nodiscard]] double x(size_t night) const {
    return left + step * (static_cast<double>(night) + 0.5);
  }
  [[nodiscard]] double y(uint64_t value) const {
    return plot_bottom - (plot_bottom - plot_top) * extent.share(value);
  }
};

std::string scale_of(const Axes& axes) {
  std::string svg;
  constexpr double height_of_text = 12;
  for (const uint64_t value : std::set{axes.extent.low, axes.extent.high}) {
    if (value != axes.extent.high && axes.y(value) - axes.y(axes.extent.high) < height_of_text)
      continue;
    svg += fmt::format(
        R"(<path class="rule" d="M{0:.1f} {1:.1f}H{2}"/><text x="{3:.1f}" y="{4:.1f}" text-anchor="end">{5}</text>)",
        axes.left, axes.y(value), plot_width, axes.left - 6, axes.y(value) + 4, with_commas(value));
  }
  return svg;
}

/// A night without a value breaks the line, and one that stands alone is a dot.
std::string line_through(const Series& series, const Axes& axes) {
  std::string path;
  for (size_t i = 0; i < series.values.size(); ++i) {
    if (!series.values[i]) continue;
    const bool begins = i == 0 || !series.values[i - 1];
    path += fmt::format("{}{:.1f} {:.1f}{}", begins ? 'M' : 'L', axes.x(i),
                        axes.y(*series.values[i]), begins ? "h0" : "");
  }
  std::string svg = fmt::format(R"(<path class="line" d="{}"/>)", path);
  if (const auto& last = series.values.back())
    svg += fmt::format(R"(<circle cx="{:.1f}" cy="{:.1f}" r="3.5"/>)",
                       axes.x(series.values.size() - 1), axes.y(*last));
  return svg;
}

/// Each night has a tooltip, which page/pictures.js also shows for a tap or an arrow key.
std::string svg_of(const Series& series, const Trends& trends, const std::string& label) {
  const size_t count = series.values.size();
  const auto night = [&](size_t i) -> const Night& {
    return trends.nights[trends.first_plotted + i];
  };
  Axes axes{extent_of(series)};
  constexpr double digit_width = 6.8;
  axes.left = 10 + digit_width * static_cast<double>(with_commas(axes.extent.high).size());
  axes.step = (plot_width - 4 - axes.left) / static_cast<double>(count);

  std::string svg = fmt::format(
      R"(<svg class="plot" viewBox="0 0 {} {}" tabindex="0" role="application" aria-label="{}: {}">)",
      plot_width, plot_height, markup_text(label), markup_text(latest_of(series)));
  svg += scale_of(axes);
  for (const auto& [i, changes] : series.changes) {
    svg += fmt::format(
        R"(<path class="change" d="M{:.1f} 8V{}"/><path class="flag" d="M{:.1f} 0h8l-4 8z"/>)",
        axes.x(i), plot_bottom + 6, axes.x(i) - 4);
  }
  svg += line_through(series, axes);
  const auto date_at = [&](size_t i, double x, const char* anchor) {
    svg += fmt::format(R"(<text x="{:.1f}" y="{}" text-anchor="{}">{}</text>)", x, plot_height - 4,
                       anchor, markup_text(day_of(night(i).provenance.started)));
  };
  if (count > 1) date_at(0, axes.left, "start");
  if (count == 1 || count > 4) date_at(count / 2, axes.x(count / 2), "middle");
  if (count > 1) date_at(count - 1, plot_width, "end");
  for (size_t i = 0; i < count; ++i) {
    std::string tip =
        markup_text(label_of(night(i)) + ": " +
                    (series.values[i] ? with_commas(*series.values[i]) : "no usable run"));
    for (const auto& change : value_or_empty(series.changes, i)) tip += "\n" + markup_text(change);
    svg += fmt::format(R"(<rect x="{:.1f}" width="{:.1f}" height="{}"><title>{}</title></rect>)",
                       axes.x(i) - axes.step / 2, axes.step, plot_bottom + 6, tip);
  }
  return svg + "</svg>";
}

std::string stories_in_html(const Trends& trends) {
  std::string html = "<div class=\"stories\">\n";
  for (const StorySection& section : sections_of(trends)) {
    html += fmt::format("<section><h2>{} <span class=\"level {}\">{}</span></h2>\n", section.title,
                        section.lines.empty() ? "none" : section.tone, section.lines.size());
    Strings items;
    for (const StoryLine& line : section.lines) {
      items.push_back(fmt::format(
          R"(<li><a href="#q={}&amp;cell=&amp;hide=&amp;at={}"><b>{}</b></a><p>{}</p><p class="hint">{}</p></li>)",
          url_text(line.subject), line.fails_tonight ? "findings" : "plots",
          markup_text(line.title), markup_text(line.message), markup_text(line.past)));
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

std::string figure_of(const std::string& label, const Series& series, const Trends& trends) {
  return fmt::format(
      R"(<figure class="item"><figcaption><b>{}</b> {}</figcaption>{}<output></output></figure>)",
      markup_text(shortened(label)), latest_of(series),
      trends.nights.size() > 1 ? svg_of(series, trends, label) : "");
}

std::string plots_in_html(const Trends& trends) {
  std::string html = fmt::format(
      "<h2 id=\"plots\">Split functions</h2>\n<p class=\"hint\">{}</p>\n",
      trends.nights.size() == 1 ? "Plots begin with the second night."
                                : "Choose a night for its value and its commit, also with the "
                                  "arrow keys. A dashed line marks a change of the toolchain.");
  html += "<div class=\"plots\">" + figure_of("All programs", trends.splits, trends) + "</div>\n";
  Strings totals;
  for (const TotalTrend& trend : trends.totals)
    totals.push_back(figure_of(label_of(trend), trend.series, trends));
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
    figures.push_back(figure_of(program->program, program->own_cost, trends));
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
