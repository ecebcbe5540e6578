#include "report/nightly.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/phrases.h"
#include "report/totals.h"

namespace samegrind {
namespace {

std::string short_commit(const Night& night) {
  const std::string& commit = night.provenance.commit;
  const bool is_hash = commit.find_first_not_of("0123456789abcdef") == std::string::npos;
  return is_hash ? commit.substr(0, 10) : commit;
}

std::string percent(double share) {
  return fmt::format("{:.{}f}%", 100 * share, share > 0 && share < 0.001 ? 2 : 1);
}

StoryLine line_of(const FailureStory& story, const Trends& trends, bool fails_tonight) {
  const Failure& failure = story.failure;
  const Night& first = trends.nights[story.since];
  std::string title = failure.check;
  if (!failure.program.empty()) title += ": " + failure.program;
  if (!failure.function.empty()) title += ", " + failure.function;
  Strings past;
  if (story.since + 1 < trends.nights.size()) {
    past.push_back(fmt::format("{} since {}, {}", fails_tonight ? "Failing" : "Had failed",
                               label_of(first), count_of(story.failed_nights, "night")));
  }
  if (story.last_passed) {
    const Night& good = trends.nights[*story.last_passed];
    const bool same =
        !good.provenance.commit.empty() && good.provenance.commit == first.provenance.commit;
    if (fails_tonight)
      past.push_back(
          fmt::format("Last passed {}{}", label_of(good), same ? ", at the same commit" : ""));
  } else if (fails_tonight && trends.nights.size() > 1) {
    past.emplace_back("No recorded night shows it passing");
  }
  if (story.earlier_spells > 0)
    past.push_back(
        fmt::format("It has come and gone {} before",
                    story.earlier_spells == 1 ? "once" : count_of(story.earlier_spells, "time")));
  if (!failure.settings.empty() && failure.settings.size() < trends.nights.back().settings.size())
    past.push_back("Under " + list_of(failure.settings, 3));
  return {shortened(title), shortened(failure.message), past.empty() ? "" : join(past, ". ") + "."};
}

}  // namespace

std::string label_of(const Night& night) {
  const std::string commit = short_commit(night);
  return day_of(night.provenance.started) + (commit.empty() ? "" : " (" + commit + ")");
}

std::string headline_of(const Trends& trends) {
  return fmt::format("{}, {}: {} new, {} fixed, {} still failing", label_of(trends.nights.back()),
                     trends.nights.size() == 1
                         ? "the first night on record"
                         : "after " + count_of(trends.nights.size() - 1, "night") + " on record",
                     trends.fresh.size(), trends.fixed.size(), trends.lasting.size());
}

std::vector<StorySection> sections_of(const Trends& trends) {
  std::vector<StorySection> sections;
  const auto add = [&](const char* title, const char* tone,
                       const std::vector<FailureStory>& stories) {
    StorySection& section = sections.emplace_back(StorySection{title, tone});
    for (const FailureStory& story : stories)
      section.lines.push_back(line_of(story, trends, section.tone == "error"));
  };
  add("New", "error", trends.fresh);
  add("Fixed", "ok", trends.fixed);
  add("Still failing", "error", trends.lasting);
  StorySection drifting{"Drifting", "warning"};
  for (const TotalTrend& trend : trends.totals) {
    if (!trend.drift) continue;
    const auto [before, after] = trend.drift->change;
    drifting.lines.push_back(
        {shortened(label_of(trend)), "No single night was over the limit.",
         fmt::format("From {} to {} ({}) since {}.", with_commas(before), with_commas(after),
                     percent_change(before, after), label_of(trends.nights[trend.drift->since]))});
  }
  if (!drifting.lines.empty()) sections.push_back(std::move(drifting));
  if (!trends.unchecked.empty()) add("Waived or not checked tonight", "warning", trends.unchecked);
  return sections;
}

std::vector<Strings> flake_table(const Trends& trends) {
  std::vector<Strings> rows = {
      {"program", "flake rate", "95% interval", "flaky cells", "last flaked"}};
  for (const auto& [program, flakes, costs] : trends.programs) {
    const bool rated = flakes.cells > 0;
    rows.push_back({shortened(program), rated ? percent(flakes.rate()) : "not compared",
                    rated ? percent(flakes.low) + " to " + percent(flakes.high) : "-",
                    rated ? with_commas(flakes.flaky) + " of " + with_commas(flakes.cells) : "-",
                    flakes.last_flaked ? label_of(trends.nights[*flakes.last_flaked]) : "-"});
  }
  return rows;
}

std::string flake_caption(const Trends& trends) {
  return fmt::format("How often the repeats under one setting disagreed, {}.",
                     trends.rated_nights == 1
                         ? "tonight"
                         : "in the last " + count_of(trends.rated_nights, "night"));
}

std::string latest_of(const Series& series) {
  const auto& values = series.values;
  if (!values.back()) return "no usable run tonight";
  const auto before =
      std::find_if(values.rbegin() + 1, values.rend(), [](auto& v) { return v.has_value(); });
  const uint64_t now = *values.back();
  if (before == values.rend()) return with_commas(now);
  if (**before == now) return with_commas(now) + ", unchanged";
  return fmt::format("{}, {} from {}", with_commas(now), now > **before ? "up" : "down",
                     with_commas(**before));
}

Strings toolchain_changes(const Trends& trends) {
  Strings lines;
  for (const auto& [index, changes] : trends.splits.changes) {
    for (const std::string& change : changes)
      lines.push_back(
          shortened(label_of(trends.nights[trends.first_plotted + index]) + ": " + change));
  }
  std::reverse(lines.begin(), lines.end());
  return lines;
}

void write_nightly(const Trends& trends, Page& page) {
  constexpr size_t most = 10;
  page.gap();
  page.line(headline_of(trends));
  for (const StorySection& section : sections_of(trends)) {
    if (section.lines.empty()) continue;
    page.gap();
    page.line({{section.title, section.tone == "ok"      ? Colour::green
                               : section.tone == "error" ? Colour::red
                                                         : Colour::yellow}});
    for (size_t i = 0; i < std::min(section.lines.size(), most); ++i) {
      page.line("  " + section.lines[i].title);
      if (!section.lines[i].past.empty()) page.line("    " + section.lines[i].past);
    }
    if (section.lines.size() > most)
      page.line("  and " + with_commas(section.lines.size() - most) + " more");
  }
  std::vector<Row> rows;
  for (const Strings& cells : flake_table(trends)) {
    if (rows.size() > most) break;
    Row& row = rows.emplace_back();
    for (const std::string& cell : cells) row.push_back({cell});
  }
  page.gap();
  page.table(rows);
  if (trends.programs.size() > most)
    page.line("and " + count_of(trends.programs.size() - most, "more program"));
  page.gap();
  if (const auto it = trends.splits.changes.find(trends.splits.values.size() - 1);
      it != trends.splits.changes.end()) {
    for (const std::string& change : it->second) page.line("The toolchain changed: " + change);
  }
  page.gap();
}

std::string label_of(const TotalTrend& trend) {
  return case_label(trend.program, trend.name) + ": " + trend.metric;
}

}  // namespace samegrind
