// The grid and the settings are plain HTML. The findings, of which there may be tens of thousands,
// are data that page/findings.js shows a few at a time.
#include "report/html.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "base/escape.h"
#include "base/lists.h"
#include "base/phrases.h"
#include "model/case.h"
#include "report/difference_text.h"
#include "report/formats.h"
#include "report/json_text.h"
#include "report/overview.h"

namespace samegrind {
namespace {

std::string_view class_of(const Cell& cell) {
  if (cell.worst != Level::off) return name_of(cell.worst);
  return cell.is_finished ? "ok" : "none";
}

/// All of them, unless they are too many to look at. Those with findings then come first.
Strings programs_in_grid(const Matrix& matrix, const Findings& findings) {
  constexpr size_t most_plain = 100;
  constexpr size_t most = 500;
  if (matrix.programs.size() <= most_plain) return matrix.programs;
  std::set<std::string_view> faulty;
  for (const Finding& finding : findings) faulty.insert(finding.program);
  Strings programs = matrix.programs;
  std::stable_partition(programs.begin(), programs.end(),
                        [&](const std::string& name) { return faulty.contains(name); });
  programs.resize(std::min(programs.size(), std::clamp(faulty.size(), most_plain, most)));
  return programs;
}

std::string grid_of(const Matrix& matrix, const Strings& programs, const Findings& findings) {
  Cells cells = cells_of(matrix, findings);
  std::string html =
      "<h2>Programs and settings</h2>\n<p class=\"hint\">Choose a cell to see its findings; the "
      "arrow keys move between cells. "
      "A small number counts split functions.</p>\n<div class=\"scroll\"><table "
      "id=\"grid\"><thead><tr><td></td>";
  for (const SettingSummary& summary : matrix.settings)
    html += fmt::format("<th scope=\"col\">{}</th>", markup_text(label_of(summary)));
  html += "</tr></thead><tbody>\n";
  for (const std::string& program : programs) {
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
  html += "</tbody></table></div>\n";
  if (programs.size() < matrix.programs.size())
    html +=
        fmt::format("<p class=\"hint\">And {}. The search finds their totals and findings.</p>\n",
                    count_of(matrix.programs.size() - programs.size(), "more program"));
  return html;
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
      html +=
          fmt::format("<p class=\"item\">{} <span class=\"hint\">{}</span></p>\n", head, effect);
      continue;
    }
    html += fmt::format(
        "<details class=\"item\"><summary>{} <span class=\"hint\">other code for "
        "{}</span></summary><div "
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

std::string data_of(const Report& report, std::vector<Issue> issues, const Strings& programs,
                    const TotalsHtml& totals) {
  Json data = {{"findings", Json::array()}, {"sources", Json::object()}};
  std::map<SourceLine, size_t> excerpts;
  size_t entries = 0;
  for (Issue& issue : issues) {
    ++entries;
    std::stable_partition(issue.findings.begin(), issue.findings.end(),
                          [&](const Finding* one) { return one == issue.finding; });
    for (const Finding* finding : issue.findings) {
      if (report.only_counts(*finding)) continue;
      Json entry = json_value_of(*finding);
      // The details say the same.
      for (const char* key : {"growth", "functions"}) entry.erase(key);
      entry["entry"] = entries;
      if (totals.sections.contains(finding)) entry["section"] = totals.sections.at(finding);
      const auto [it, is_new] = excerpts.try_emplace(finding->place.source, excerpts.size() + 1);
      const std::string id = std::to_string(it->second);
      const auto [first, lines] = report.sources.excerpt(finding->place.source, 2, 6);
      if (is_new && !lines.empty()) data["sources"][id] = {{"first", first}, {"lines", lines}};
      if (!lines.empty()) entry["excerpt"] = id;
      data["findings"].push_back(std::move(entry));
    }
  }
  if (report.matrix) {
    data["programs"] = programs;
    for (const SettingSummary& summary : report.matrix->settings)
      data["settings"].push_back(summary.setting.name);
  }
  return text_of(printable_json(std::move(data)), -1);
}

std::string label_html(const Finding& finding) {
  return "<b>" + markup_text(case_label(finding.program, finding.measurement)) + "</b>";
}

/// Of growths that have the same place and the same waiver, the largest first.
std::string growth_step(const std::vector<const Finding*>& growths, const TotalsHtml& totals) {
  const Finding& first = *growths.front();
  const Change& total = first.growth.value().total;
  const bool is_one = growths.size() == 1;
  const std::string sentence = fmt::format(
      R"({}{} {} grown: {} {}{}{}. <a href="#{}">See the source and the flame graph.</a> )",
      label_html(first), is_one ? "" : " and " + count_of(growths.size() - 1, "more measurement"),
      is_one ? "has" : "have", markup_text(first.metric), is_one ? "" : "up to ",
      total.before == 0 ? with_commas(total.after) : percent_change(total.before, total.after),
      first.place.function.empty() ? "" : ", most in " + markup_text(describe(first.place)),
      totals.sections.at(&first));
  if (first.level == Level::waived)
    return step_html(sentence + "That is accepted: " + markup_text(first.waiver), {});
  if (first.trailer.empty()) return step_html(sentence + markup_text(first.advice), {});
  return step_html(sentence + markup_text(is_one ? first.advice : accepting_advice(growths)),
                   strings_of(growths, &Finding::trailer));
}

/// What the reader is to do or to know first.
std::string steps_of(const Report& report, const std::vector<Issue>& issues,
                     const Surroundings& surroundings, const TotalsHtml& totals) {
  Strings steps;
  if (!report.patch.empty())
    steps.push_back(step_html("If the change is meant, this accepts the new golden files:",
                              {patch_command(report, surroundings.results_folder)}));
  if (!report.complete)
    steps.push_back(
        step_html("<b>It did not finish</b>, so what follows is of the runs that did. --resume "
                  "makes the rest.",
                  {}));
  std::set<std::string> told;
  Strings flaky;
  std::map<std::string, size_t> causes;
  std::vector<std::vector<const Finding*>> growths;
  for (const Issue& issue : issues) {
    const Finding& finding = *issue.finding;
    const std::string label = label_html(finding);
    if ((finding.check == Check::determinism || !finding.hunt.empty()) &&
        finding.level != Level::waived && told.insert("flaky " + label).second)
      flaky.push_back(step_html(label + " is flaky: its repeats differ. A hunt finds the cause.",
                                finding.hunt.empty() ? Strings() : Strings{finding.hunt}));
    if (!totals.sections.contains(&finding) || !told.insert("grown " + label).second) continue;
    const auto [cause, is_new] = causes.try_emplace(
        finding.metric + describe(finding.place) + finding.waiver + finding.advice, growths.size());
    if (is_new) growths.emplace_back();
    growths[cause->second].push_back(&finding);
  }
  Strings accepted;
  for (const std::vector<const Finding*>& alike : growths)
    (alike.front()->level == Level::waived ? accepted : steps)
        .push_back(growth_step(alike, totals));
  for (const std::string& note : texts_of_notes(report.notes)) {
    if (contains(note, "run --update")) steps.push_back(step_html(markup_text(note), {}));
  }
  std::string html;
  for (const Strings* some : {&steps, &flaky, &accepted}) {
    if (!some->empty()) html += folded(*some, 3, R"(<ul class="steps">)", "</ul>");
  }
  return html;
}

std::string reach_html(const Report& report) {
  const Reach reach = reach_of(report, SIZE_MAX);
  if (reach.lines.empty()) return "";
  // The first details are of one file each, and abridge the places that a reader may search for.
  std::map<std::string, std::string> places;
  for (const auto& [file, line] : report.matrix.value().edited_lines.value().missed)
    places[file] += fmt::format("{}:{} ", file, line);
  auto next = places.begin();
  Strings details;
  for (size_t i = 1; i < reach.lines.size(); ++i)
    details.push_back(fmt::format(R"(<li class="item"><span title="{}">{}</span>)",
                                  next == places.end() ? "" : markup_text(next++->second),
                                  markup_text(reach.lines[i])));
  return fmt::format("<h2>{}</h2>\n{}", markup_text(reach.lines[0]),
                     details.empty() ? "" : folded(details, 10, "<ul>", "</ul>"));
}

}  // namespace

std::string html_of(const Report& report, const Surroundings& surroundings) {
  const TotalsHtml totals = totals_html(report);
  const std::vector<Issue> issues = issues_of(report.findings);
  HtmlPage page{.verdict = verdict_word(report.verdict()),
                .summary = summary_of(report),
                .lead = steps_of(report, issues, surroundings, totals)};
  Strings programs;
  page.body = reach_html(report);
  if (surroundings.trends != nullptr) page.body += nightly_html(*surroundings.trends);
  if (const std::optional<Matrix>& matrix = report.matrix) {
    page.subject = project_at(matrix->project, matrix->commit);
    programs = programs_in_grid(*matrix, report.findings);
    page.body += totals.html + grid_of(*matrix, programs, report.findings);
  }
  page.body +=
      "<h2 id=\"findings\">Findings</h2>\n<div id=\"filters\"></div>\n<p id=\"status\" "
      "class=\"hint\" role=\"status\"></p>\n<div id=\"list\"></div>\n"
      "<noscript><p>The list of findings needs JavaScript.</p></noscript>\n";
  if (report.matrix) page.body += variants_of(*report.matrix);
  const Strings notes = strings_of(texts_of_notes(report.notes), [](const std::string& note) {
    return R"(<p class="item">)" + markup_text(note) + "</p>";
  });
  if (!notes.empty()) page.body += "<h2>Notes</h2>\n" + folded(notes, 20, "", "");
  page.data = data_of(report, issues, programs, totals);
  return whole_page(page);
}

}  // namespace samegrind
