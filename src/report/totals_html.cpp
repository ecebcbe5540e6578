#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "base/escape.h"
#include "base/phrases.h"
#include "report/difference_text.h"
#include "report/formats.h"
#include "report/overview.h"
#include "report/page.h"

namespace samegrind {

namespace {

const char* direction_class(const Change& change) {
  if (!change.changed()) return "same";
  return change.after > change.before ? "slower" : "faster";
}

/// So that the direction does not rest on colour.
const char* arrow_of(const Change& change) {
  if (!change.changed()) return "";
  return change.after > change.before ? "▲ " : "▼ ";
}

std::string row_html(const TotalRow& row, double scale, const std::string& link) {
  const Change change{row.base.value_or(row.head), row.head};
  const std::string label = markup_text(shortened(row.label));
  const double width = 50 * std::abs(row.impact()) / scale;
  return fmt::format(
      R"(<tr class="{}"><th scope="row">{}<td>{}<td class="n">{}<td class="n">{}<td class="change">{}{}<td><div class="swing">{}</div><td>{}</tr>)",
      direction_class(change),
      link.empty() ? label : fmt::format(R"(<a href="#{}">{}</a>)", link, label),
      markup_text(row.metric), row.base_text(), row.head_text(), arrow_of(change),
      row.change_text(),
      change.changed() ? fmt::format(R"(<span style="left:{:.1f}%;width:{:.1f}%"></span>)",
                                     row.impact() < 0 ? 50 - width : 50, width)
                       : "",
      fmt::format(R"(<span class="{}">{}</span>)", row.is_over_limit() ? "level error" : "hint",
                  row.limit_text()));
}

std::string lines_html(const GrownLine& grown, const Growth& growth,
                       const MeasuredSources& sources) {
  const MeasuredSources::Excerpt excerpt = sources.excerpt(grown.place.source, 4, 4);
  if (excerpt.lines.empty()) return "";
  std::string html = R"(<div class="wide"><table class="lines"><tr>)";
  html += growth.has_baseline_lines ? "<th>before<th>after<th>change<th><th>" : "<th>now<th><th>";
  for (size_t i = 0; i < excerpt.lines.size(); ++i) {
    const uint64_t number = excerpt.first_line + i;
    const auto known = std::ranges::find_if(grown.lines_around, [&](const LineDifference& line) {
      return line.place.source.line == number;
    });
    const Change cost = known != grown.lines_around.end() ? known->cost : Change{};
    const auto count = [&](Amount amount) {
      return cost.before == 0 && cost.after == 0 ? "" : with_commas(amount);
    };
    html += fmt::format(R"(<tr class="{}{}">)",
                        growth.has_baseline_lines ? direction_class(cost) : "same",
                        number == grown.place.source.line ? " pays" : "");
    html += !growth.has_baseline_lines
                ? "<td>" + count(cost.after)
                : fmt::format(R"(<td>{}<td>{}<td class="change">{}{})", count(cost.before),
                              count(cost.after), arrow_of(cost),
                              cost.changed() ? with_sign(cost.after - cost.before) : "");
    html += fmt::format(R"(<td class="hint">{}<td class="code">{})"
                        "\n",
                        number, markup_text(excerpt.lines[i]));
  }
  return html + "</table></div>\n";
}

/// Widths are those of the dearer side, so that what is new and what is gone both show.
std::string flames_html(const Growth& growth) {
  if (growth.flames.size() < 2) return "";
  const bool has_grown = growth.total.after >= growth.total.before;
  const auto whole = static_cast<double>(std::max(growth.total.before, growth.total.after));
  constexpr double height = 1.5;
  std::vector<std::pair<double, double>> room = {{0, 100}};
  std::string boxes;
  unsigned deepest = 0;
  for (const FlameBox& box : growth.flames) {
    if (box.depth >= room.size()) continue;
    room.resize(box.depth + 1);
    const auto [left, right] = room.back();
    const double width =
        std::min(100 * static_cast<double>(has_grown ? box.cost.after : box.cost.before) / whole,
                 right - left);
    room.back().first += width;
    room.emplace_back(left, left + width);
    if (width < 0.3) continue;
    deepest = std::max(deepest, box.depth);
    // Shares of calls are estimates, so a small change is none.
    const double share =
        static_cast<double>(box.cost.size()) / static_cast<double>(growth.total.size());
    const Change shown = share < 0.02 ? Change{} : box.cost;
    boxes += fmt::format(
        R"html(<div class="{}" style="left:{:.2f}%;width:{:.2f}%;bottom:{}rem;--heat:{:.0f}%" title="{}: {} {}">{}{} <small>{}</small></div>)html"
        "\n",
        direction_class(shown), left, width, box.depth * height, 15 + 40 * std::min(share, 1.0),
        markup_text(shortened(box.function)), describe(box.cost), markup_text(growth.metric),
        arrow_of(shown), markup_text(shortened(box.function, 40)),
        shown.changed() ? percent_change(box.cost.before, box.cost.after) : "");
  }
  return fmt::format(
      "<h4>Flame graph</h4><p class=\"hint\">Each box stands on its caller, and is as wide as its "
      "cost {}. ▲ grew, ▼ shrank. "
      "A function's calls are shared among its callers by estimate.</p>\n<div class=\"flames\" "
      "style=\"height:{}rem\">{}</div>\n",
      has_grown ? "now" : "before", (deepest + 1) * height, boxes);
}

std::string growth_html(const TotalRow& row, const Growth& growth, const std::string& id,
                        bool is_open, const MeasuredSources& sources) {
  std::string html = fmt::format(
      R"(<details class="growth" id="{}"{}><summary><b>{}</b> {} <span class="{}"><span class="change">{}{}</span></span></summary><div><p class="hint">{}</p>)"
      "\n",
      id, is_open ? " open" : "", markup_text(shortened(row.label)), markup_text(row.metric),
      direction_class(growth.total), row.base ? arrow_of(growth.total) : "",
      row.base ? row.change_text() : row.limit_text(), parties_text(growth));
  if (!growth.has_baseline_lines)
    html +=
        "<p>The baseline has no costs by line. These are the most expensive lines now, which need "
        "not be those that grew.</p>\n";
  for (const GrownLine* grown : largest_lines(growth)) {
    html += fmt::format(
        "<h4>{} in <code>{}</code></h4>\n",
        growth.has_baseline_lines ? with_sign(grown->growth) : with_commas(grown->growth),
        markup_text(shortened(describe(grown->place))));
    for (const GrownCall& call : grown->calls)
      html +=
          "<p class=\"hint\">" + markup_text(shortened(describe(call, *grown, growth))) + "</p>\n";
    for (const std::string& cause : causes_of(*grown))
      html += "<p class=\"hint\">" + markup_text(shortened(cause)) + "</p>\n";
    html += lines_html(*grown, growth, sources);
  }
  return html + flames_html(growth) + "</div></details>\n";
}

}  // namespace

std::string totals_html(const Matrix& matrix, const MeasuredSources& sources) {
  constexpr size_t shown_rows = 15;
  constexpr size_t most_explained = 20;
  const std::vector<TotalRow> rows = total_rows(matrix, true);
  if (rows.empty()) return "";
  double scale = 0.05;
  for (const TotalRow& row : rows) scale = std::max(scale, std::abs(row.impact()));
  const std::string head =
      R"(<div class="wide"><table class="totals"><tr><th>measurement<th>metric<th class="n">base<th class="n">head<th>change<th><th>limit</tr>)";
  Strings items;
  std::string growths;
  // Most settings tell the same story.
  std::map<std::pair<std::string, std::string>, std::string> explained;
  for (size_t i = 0; i < rows.size(); ++i) {
    const Total& total = *rows[i].total;
    const std::pair subject(total.program, total.name);
    const bool explains = total.growth && total.growth->metric == rows[i].metric &&
                          !explained.contains(subject) && explained.size() < most_explained;
    if (explains) {
      explained[subject] = fmt::format("growth-{}", i);
      growths += growth_html(
          rows[i], *total.growth, explained[subject],
          explained.size() == 1 || (explained.size() <= 3 && rows[i].is_over_limit()), sources);
    }
    items.push_back(row_html(rows[i], scale, explains ? explained[subject] : ""));
  }
  const std::string html = "<h2>" + markup_text(totals_heading(matrix)) + "</h2>\n" +
                           folded(items, shown_rows, head, "\n</table></div>");
  return growths.empty() ? html : html + "<h2>Where it changed</h2>\n" + growths;
}

}  // namespace samegrind
