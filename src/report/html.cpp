// The grid and the settings are plain HTML. The findings, of which there may be tens of thousands,
// are data that page/findings.js shows a few at a time.
#include <fmt/format.h>

#include <algorithm>

#include "base/escape.h"
#include "base/phrases.h"
#include "report/formats.h"
#include "report/json_text.h"
#include "report/overview.h"
#include "report/page_assets.h"

namespace samegrind {
namespace {

std::string_view class_of(const Cell& cell) {
  if (cell.worst != Level::off) return name_of(cell.worst);
  return cell.is_finished ? "ok" : "none";
}

std::string grid_of(const Matrix& matrix, const Findings& findings) {
  Cells cells = cells_of(matrix, findings);
  std::string html =
      "<h2>Programs and settings</h2>\n<p class=\"hint\">Choose a cell to see its findings; the "
      "arrow keys move between cells. "
      "A small number counts split functions.</p>\n<div class=\"scroll\"><table "
      "id=\"grid\"><thead><tr><td></td>";
  for (const SettingSummary& summary : matrix.settings)
    html += fmt::format("<th scope=\"col\">{}</th>", markup_text(label_of(summary)));
  html += "</tr></thead><tbody>\n";
  for (const std::string& program : matrix.programs) {
    html += fmt::format("<tr><th scope=\"row\">{}</th>", markup_text(program));
    for (const SettingSummary& summary : matrix.settings) {
      const Cell& cell = cells[{program, summary.setting.name}];
      html += fmt::format(
          "<td class=\"{}\">{}{}</td>", class_of(cell),
          Cell{cell.worst, 0, cell.is_finished, cell.is_needless, cell.is_reused}.words(),
          cell.splits == 0
              ? ""
              : fmt::format(" <small title=\"split functions\">{}</small>", cell.splits));
    }
    html += "</tr>\n";
  }
  return html + "</tbody></table></div>\n";
}

std::string variants_of(const Matrix& matrix) {
  std::string html = "<h2>What each setting selects</h2>\n<div class=\"settings\">\n";
  for (const SettingSummary& summary : matrix.settings) {
    Strings switches = summary.setting.hwcaps;
    if (!summary.setting.cpu.empty())
      switches.insert(switches.begin(), "cpu: " + summary.setting.cpu);
    for (const auto& [name, value] : summary.setting.env) switches.push_back("$" + name);
    const std::string head =
        fmt::format("<b>{}</b> <code>{}</code>", markup_text(summary.setting.name),
                    markup_text(join(switches, " ")));
    if (summary.changes.empty()) {
      const char* effect = summary.effect == SettingEffect::baseline ? "what glibc picks by itself"
                           : summary.effect == SettingEffect::no_effect ? "no effect"
                           : summary.effect == SettingEffect::effective
                               ? "glibc picks what it does by itself"
                               : "not verified";
      html += fmt::format("<p>{} <span class=\"hint\">{}</span></p>\n", head, effect);
      continue;
    }
    html += fmt::format(
        "<details><summary>{} <span class=\"hint\">other code for {}</span></summary><div "
        "class=\"scroll\"><table>"
        "<tr><th>Function<th>Without it<th>With it",
        head, count_of(summary.changes.size(), "function"));
    const auto named = [](const std::string& variant) {
      return variant.empty() ? "(no symbol)" : markup_text(variant);
    };
    for (const VariantChange& change : summary.changes)
      html += fmt::format("<tr><td>{}<td>{}<td>{}", markup_text(change.function),
                          named(change.from), named(change.to));
    html += "</table></div></details>\n";
  }
  return html + "</div>\n";
}

Json printable_json(Json value) {
  if (value.is_string()) return printable(value.get<std::string>());
  if (value.is_structured()) {
    for (Json& item : value) item = printable_json(std::move(item));
  }
  return value;
}

std::string data_of(const Report& report) {
  Json data = {{"issues", Json::array()}, {"sources", Json::object()}};
  std::map<SourceLine, size_t> excerpts;
  for (const Issue& issue : issues_of(report.findings)) {
    const Finding& finding = *issue.finding;
    Json entry = json_value_of(finding);
    entry["settings"] = issue.settings;
    entry["measurements"] = issue.measurements;
    entry["count"] = issue.count;
    const auto [it, is_new] = excerpts.try_emplace(finding.place.source, excerpts.size() + 1);
    const std::string id = std::to_string(it->second);
    const auto [first, lines] = report.sources.excerpt(finding.place.source, 2, 6);
    if (is_new && !lines.empty()) data["sources"][id] = {{"first", first}, {"lines", lines}};
    if (!lines.empty()) entry["excerpt"] = id;
    data["issues"].push_back(std::move(entry));
  }
  if (report.matrix) {
    data["programs"] = report.matrix->programs;
    for (const SettingSummary& summary : report.matrix->settings)
      data["settings"].push_back(summary.setting.name);
  }
  // No `<` is left to end the script element.
  return replace_all(text_of(printable_json(std::move(data)), -1), "<", "\\u003c");
}

}  // namespace

std::string folded(const Strings& items, size_t shown, const std::string& opening,
                   const std::string& closing) {
  const auto middle = items.begin() + static_cast<ptrdiff_t>(std::min(items.size(), shown));
  std::string html = opening + join({items.begin(), middle}, "\n") + closing;
  if (middle == items.end()) return html + "\n";
  return fmt::format("{}<details><summary>{} more</summary>{}{}{}</details>\n", html,
                     with_commas(items.size() - shown), opening, join({middle, items.end()}, "\n"),
                     closing);
}

std::string html_of(const Report& report, const Surroundings& surroundings) {
  const std::string verdict = verdict_word(report.verdict()).text;
  std::string body = fmt::format(
      "<header><h1><span class=\"verdict {}\">{}</span> samegrind</h1><p>{}</p></header>\n",
      report.verdict() == Verdict::pass ? "ok" : "error", verdict, markup_text(summary_of(report)));
  const Reach reach = reach_of(report, SIZE_MAX);
  if (!reach.lines.empty()) body += fmt::format("<h2>{}</h2>\n", markup_text(reach.lines[0]));
  Strings details;
  for (size_t i = 1; i < reach.lines.size(); ++i)
    details.push_back("<li>" + markup_text(reach.lines[i]));
  if (!details.empty()) body += folded(details, 10, "<ul>", "</ul>");
  if (surroundings.trends != nullptr) body += nightly_html(*surroundings.trends);
  if (report.matrix)
    body += totals_html(*report.matrix, report.sources) + grid_of(*report.matrix, report.findings);
  body +=
      "<h2 id=\"findings\">Findings</h2>\n<div id=\"filters\"></div>\n<p id=\"status\" "
      "class=\"hint\" role=\"status\"></p>\n<div id=\"list\"></div>\n"
      "<noscript><p>The list of findings needs JavaScript.</p></noscript>\n";
  if (!report.patch.empty()) {
    body += fmt::format(
        "<p class=\"patch\">If the change is meant, this accepts the new golden files: "
        "<code>{}</code></p>\n",
        markup_text(patch_command(report, surroundings.results_folder)));
  }
  if (report.matrix) body += variants_of(*report.matrix);
  if (!report.notes.empty()) body += "<h2>Notes</h2>\n";
  for (const Finding& notice : report.notes)
    body += "<p>" + markup_text(note_text(notice)) + "</p>\n";
  return fmt::format(R"(<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'">
<title>{} - samegrind</title>
<style>
{}</style>
</head>
<body>
<main>
{}</main>
<script type="application/json" id="data">{}</script>
<script>
{}</script>
</body>
</html>
)",
                     verdict, page_style, body, data_of(report), page_script);
}

}  // namespace samegrind
