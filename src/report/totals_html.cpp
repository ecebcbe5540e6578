#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <tuple>

#include "base/escape.h"
#include "base/keys.h"
#include "base/phrases.h"
#include "model/function_names.h"
#include "report/difference_text.h"
#include "report/html.h"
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

/// Only a growth that fails is red. `finding` is the row's, or null.
const char* tone_of(const Change& change, const Finding* finding) {
  if (finding == nullptr) return change.after > change.before ? "within" : direction_class(change);
  if (finding->level == Level::error) return "slower";
  return finding->level == Level::waived ? "accepted" : "warned";
}

/// It grows with the logarithm of the change, so that one huge change does not flatten the others.
double length_of_bar(double impact) { return std::log1p(std::abs(impact) / 0.01); }

std::string row_html(const TotalRow& row, const Finding* finding, double longest,
                     const std::string& link) {
  const Change change{row.base.value_or(row.head), row.head};
  const std::string label = markup_text(shortened(row.label));
  const double width = 50 * length_of_bar(row.impact()) / longest;
  const bool is_accepted = finding != nullptr && finding->level == Level::waived;
  return fmt::format(
      R"(<tr class="item {}"><th scope="row">{}<td>{}<td class="n base">{}<td class="n">{}<td class="change">{}{}<td class="bar-cell"><div class="swing">{}</div><td><span class="{}">{}{}</span></tr>)",
      tone_of(change, finding),
      link.empty() ? label : fmt::format(R"(<a href="#{}">{}</a>)", link, label),
      markup_text(row.metric) + (row.metric == time_metric ? " in ns" : ""), row.base_text(),
      row.head_text(), arrow_of(change), row.change_text(),
      change.changed() ? fmt::format(R"(<span style="left:{:.1f}%;width:{:.1f}%"></span>)",
                                     row.impact() < 0 ? 50 - width : 50, width)
                       : "",
      finding != nullptr ? fmt::format("level {}", name_of(finding->level)) : "hint",
      row.limit_text(), is_accepted ? ", accepted" : "");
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
    html +=
        fmt::format(R"(<td class="hint" title="{0}:{1}">{1}<td class="code">{2})"
                    "\n",
                    markup_text(grown.place.source.file), number, markup_text(excerpt.lines[i]));
  }
  return html + "</table></div>\n";
}

/// In a narrow box, a namespace would be all that shows. `width` is a percentage.
std::string flame_label(const std::string& function, double width) {
  const std::string name = short_name(function);
  const size_t last = name.rfind("::");
  return shortened(width < 25 && last != std::string::npos ? name.substr(last + 2) : name, 40);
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
    if (width <= 0) continue;
    deepest = std::max(deepest, box.depth);
    // Shares of calls are estimates, so a small change is none.
    const double share =
        static_cast<double>(box.cost.size()) / static_cast<double>(growth.total.size());
    const Change shown = share < 0.02 ? Change{} : box.cost;
    boxes += fmt::format(
        R"html(<div class="{0}" data-at="{1:.3f} {2:.3f} {3}" style="left:{1:.2f}%;width:{2:.2f}%;bottom:{4}rem;--heat:{5:.0f}%" title="{6}: {7} {8}">{9}{10} <small>{11}</small></div>)html"
        "\n",
        direction_class(shown), left, width, box.depth, box.depth * height,
        15 + 40 * std::min(share, 1.0), markup_text(shortened(box.function, 500)),
        describe(box.cost), markup_text(growth.metric), arrow_of(shown),
        markup_text(flame_label(box.function, width)),
        shown.changed() ? percent_change(box.cost.before, box.cost.after) : "");
  }
  return fmt::format(
      "<h4>Flame graph</h4><p class=\"hint\">Each box stands on its caller, and is as wide as its "
      "cost {}. ▲ grew, ▼ shrank. "
      "A function's calls are shared among its callers by estimate. Choose a box to zoom in and to "
      "see its whole name; "
      "or use the arrow keys, Enter and Escape.</p>\n<figure><div class=\"flames\" tabindex=\"0\" "
      "role=\"application\" aria-label=\"Flame graph\" "
      "style=\"height:{}rem\">{}</div><output></output></figure>\n",
      has_grown ? "now" : "before", (deepest + 1) * height, boxes);
}

std::string growth_html(const Growth& growth, const MeasuredSources& sources) {
  std::string html = "<div><p class=\"hint\">" + parties_text(growth) + "</p>\n";
  if (!growth.has_baseline_lines)
    html +=
        "<p>The baseline has no costs by line. These are the most expensive lines now, which need "
        "not be those that grew.</p>\n";
  for (const GrownLine* grown : largest_lines(growth)) {
    html += fmt::format(
        "<h4>{} in <code title=\"{}\">{}</code></h4>\n",
        growth.has_baseline_lines ? with_sign(grown->growth) : with_commas(grown->growth),
        markup_text(grown->place.function), markup_text(shortened(describe(grown->place))));
    const auto own = std::ranges::find(grown->lines_around, grown->place.source.line,
                                       [](const auto& line) { return line.place.source.line; });
    if (growth.has_baseline_lines && own != grown->lines_around.end() &&
        own->cost.after - own->cost.before != grown->growth)
      html +=
          "<p class=\"hint\">That is what the whole function adds. Below are only the lines "
          "around its largest part, each with all that it calls.</p>\n";
    for (const GrownCall& call : grown->calls)
      html += fmt::format("<p class=\"hint\" title=\"{}\">{}</p>\n", markup_text(call.callee),
                          markup_text(shortened(describe(call, *grown, growth))));
    for (const std::string& cause : causes_of(*grown))
      html += "<p class=\"hint\">" + markup_text(shortened(cause)) + "</p>\n";
    html += lines_html(*grown, growth, sources);
  }
  return html + flames_html(growth) + "</div>";
}

std::string section_html(const TotalRow& row, const Finding* finding, const Growth& growth,
                         const std::string& id, bool is_open, const MeasuredSources& sources) {
  const std::string attributes =
      fmt::format(R"(class="item growth {}" id="{}")", tone_of(growth.total, finding), id);
  const std::string summary = fmt::format(
      R"(<b>{}</b> {} <span class="change">{}{}</span>)", markup_text(shortened(row.label)),
      markup_text(row.metric), row.base ? arrow_of(growth.total) : "",
      row.base ? row.change_text() : row.limit_text());
  const std::string content = growth_html(growth, sources);
  return is_open ? fmt::format("<details {} open><summary>{}</summary>{}</details>\n", attributes,
                               summary, content)
                 : closed_section(attributes, summary, content);
}

/// Null if there is none for the row. Earlier releases stored a flame graph only with the total.
const Growth* growth_of(const TotalRow& row, const Finding* finding) {
  const std::optional<Growth>& own = row.total->growth;
  const bool has_own = own && own->metric == row.metric;
  if (finding != nullptr && finding->growth && (!has_own || own->flames.empty()))
    return &*finding->growth;
  return has_own ? &*own : nullptr;
}

}  // namespace

TotalsHtml totals_html(const Report& report) {
  constexpr size_t shown_rows = 15;
  /// Of the rows without a finding.
  constexpr size_t most_explained = 200;
  if (!report.matrix) return {};
  const std::vector<TotalRow> rows = total_rows(*report.matrix, true);
  if (rows.empty()) return {};
  using Key = std::tuple<std::string_view, std::string_view, std::string_view, std::string_view>;
  std::map<Key, const Finding*> findings;
  for (const Finding& finding : report.findings) {
    if (finding.growth)
      findings[{finding.program, finding.measurement, finding.setting, finding.metric}] = &finding;
  }
  double longest = length_of_bar(0.25);
  for (const TotalRow& row : rows) longest = std::max(longest, length_of_bar(row.impact()));
  TotalsHtml totals;
  Strings sections;
  Strings ids(rows.size());
  const auto finding_of = [&](const TotalRow& row, std::string_view metric) -> const Finding* {
    const auto found =
        findings.find({row.total->program, row.total->name, row.total->setting, metric});
    return found != findings.end() ? found->second : nullptr;
  };
  for (size_t i = 0; i < rows.size(); ++i) {
    const Finding* finding = finding_of(rows[i], rows[i].metric);
    const Growth* growth = growth_of(rows[i], finding);
    if (growth == nullptr ||
        (finding == nullptr && sections.size() >= totals.sections.size() + most_explained))
      continue;
    ids[i] = fmt::format("growth-{}", i);
    sections.push_back(
        section_html(rows[i], finding, *growth, ids[i], sections.empty(), report.sources));
    if (finding != nullptr) totals.sections[finding] = ids[i];
  }
  Strings items;
  for (size_t i = 0; i < rows.size(); ++i) {
    const Finding* finding = finding_of(rows[i], rows[i].metric);
    // A time that has only followed the instructions shares their finding.
    if (finding == nullptr && rows[i].metric == time_metric && rows[i].is_over_limit())
      finding = finding_of(rows[i], instructions_metric);
    items.push_back(row_html(rows[i], finding, longest,
                             ids[i].empty() ? value_or_empty(totals.sections, finding) : ids[i]));
  }
  const std::string head =
      R"(<div class="wide"><table class="totals"><tr class="head"><th>measurement<th>metric<th class="n">base<th class="n">head<th>change<th><th>limit</tr>)";
  totals.html = "<h2>" + markup_text(totals_heading(*report.matrix)) + "</h2>\n" +
                folded(items, shown_rows, head, "\n</table></div>");
  if (!sections.empty()) totals.html += "<h2>Where it changed</h2>\n" + folded(sections, 8, "", "");
  return totals;
}

}  // namespace samegrind
