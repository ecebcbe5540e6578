#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "base/escape.h"
#include "base/lists.h"
#include "report/difference_text.h"
#include "report/formats.h"
#include "report/html.h"
#include "report/hunt_words.h"
#include "report/overview.h"

namespace samegrind {
namespace {

std::string story_html(const Cause& cause) {
  constexpr size_t most_lanes = 4;
  std::map<uint64_t, size_t> lanes;
  std::string html = R"(<ol class="story">)";
  for (const RaceStep& step : cause.story) {
    const bool is_failure = cause.fails && &step == &cause.story.back();
    html += fmt::format(R"(<li class="{}" style="--lane:{}" title="{}">{}</li>)",
                        is_failure                                  ? "failure"
                        : step.event == RaceStep::Event::is_stopped ? "switch"
                                                                    : "turn",
                        lanes.try_emplace(step.thread, lanes.size() % most_lanes).first->second,
                        markup_text(step.stack.empty() ? "" : step.stack[0].function),
                        join(strings_of(sentences_of(step), markup_text), "<br>"));
  }
  return html + "</ol>\n";
}

std::string paragraphs(const Strings& lines) {
  std::string html;
  for (const std::string& line : lines)
    html += fmt::format(line.starts_with("  ") ? fmt::runtime("<p><code>{}</code></p>\n")
                                               : fmt::runtime("<p>{}</p>\n"),
                        markup_text(line));
  return html;
}

std::string card_html(const char* level, const char* word, const std::string& heading,
                      const std::string& content) {
  return fmt::format(
      R"(<details class="item growth" open><summary><span class="level {}">{}</span> {}</summary><div>{}</div></details>)",
      level, word, markup_text(heading), content);
}

std::string cause_html(const ProgramHunt& hunt, const Cause& cause) {
  const bool is_error = cause.level == Level::error;
  Strings steps = {step_html("To reproduce it:", {cause.reproduce})};
  if (cause.fails)
    steps.push_back(
        step_html("With --gdb too, that stops just before the failure, and waits for gdb in "
                  "another terminal.",
                  {}));
  return card_html(is_error && cause.proved ? "error" : "warning",
                   !is_error      ? "NOTE"
                   : cause.proved ? "PROVED"
                                  : "UNPROVED",
                   replace_all(heading_of(hunt, cause), "  ", ": "),
                   (cause.story.empty() ? "" : story_html(cause)) +
                       paragraphs(explanation_of(cause) + Strings{cause.advice()}) +
                       folded(steps, steps.size(), R"(<ul class="steps">)", "</ul>"));
}

}  // namespace

std::string html_of(const HuntReport& report) {
  HtmlPage page{.verdict = verdict_of(report), .subject = "a hunt", .summary = summary_of(report)};
  if (report.programs.size() == 1) page.subject += " of " + report.programs[0].label();
  if (!report.project.empty()) page.subject += " in " + project_at(report.project, report.commit);
  for (const Issue& issue : issues_of(report.findings))
    page.body +=
        card_html(issue.finding->level == Level::error ? "error" : "warning",
                  level_word(issue.finding->level), issue.title(), paragraphs(issue.lines()));
  Strings tried;
  for (const ProgramHunt& hunt : report.programs) {
    for (const auto* causes : {&hunt.causes, &hunt.library_effects}) {
      for (const Cause& cause : *causes) page.body += cause_html(hunt, cause);
    }
    Strings lines = what_was_tried(report, hunt);
    for (const std::string& notice : hunt.notices) lines.push_back(hunt.label() + ": " + notice);
    if (!lines.empty())
      tried.push_back(R"(<li class="item">)" + markup_text(join(lines, " ")) + "</li>");
  }
  if (!tried.empty()) page.body += "<h2>What was tried</h2>\n" + folded(tried, 20, "<ul>", "</ul>");
  return whole_page(page);
}

}  // namespace samegrind
