#include "report/totals.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "base/keys.h"
#include "base/phrases.h"
#include "report/markdown_text.h"

namespace samegrind {

bool TotalRow::is_over_limit() const {
  if (is_among(metric, total->too_noisy)) return false;
  const Limit limit = value_or_empty(total->limits, metric);
  return (base && limit.grows_too_much({*base, head})) || limit.is_over_cap(head);
}

std::string TotalRow::base_text() const { return base ? with_commas(*base) : "-"; }

std::string TotalRow::head_text() const { return (total->varies ? "~" : "") + with_commas(head); }

std::string TotalRow::change_text() const {
  if (!base || *base == head) return base ? "unchanged" : "-";
  const bool is_time = metric == instructions_metric || metric == "cycles";
  const char* word = head > *base ? (is_time ? "slower" : "more") : (is_time ? "faster" : "fewer");
  return fmt::format("{} {}", *base == 0 ? "+" + with_commas(head) : percent_change(*base, head),
                     word);
}

std::string TotalRow::limit_text() const {
  if (is_among(metric, total->too_noisy)) return "too noisy to judge";
  const Limit limit = value_or_empty(total->limits, metric);
  if (base && limit.grows_too_much({*base, head})) return "over " + limit.growth_text();
  if (limit.is_over_cap(head)) return "over the cap";
  if (base && limit.growth) return "within " + limit.growth_text();
  return limit.max ? "under the cap" : "";
}

std::vector<TotalRow> total_rows(const Matrix& matrix, bool every_setting) {
  std::vector<TotalRow> rows;
  for (const Total& total : matrix.totals) {
    const std::string label = case_label(total.program, total.name) +
                              (matrix.settings.size() > 1 ? ", " + total.setting : "");
    for (const auto& [metric, value] : total.metrics) {
      if (metric != instructions_metric && !total.limits.contains(metric)) continue;
      const uint64_t* base = find_value(total.baseline, metric);
      rows.push_back(
          {&total, metric, label, base != nullptr ? std::optional(*base) : std::nullopt, value});
    }
  }
  const auto rank = [](const TotalRow& row) {
    return std::pair(row.is_over_limit(), std::abs(row.impact()));
  };
  std::stable_sort(rows.begin(), rows.end(),
                   [&](const TotalRow& a, const TotalRow& b) { return rank(a) > rank(b); });
  std::set<std::tuple<std::string, std::string, std::string>> seen;
  std::erase_if(rows, [&](const TotalRow& row) {
    return !every_setting &&
           !seen.emplace(row.total->program, row.total->name, row.metric).second &&
           !row.is_over_limit();
  });
  return rows;
}

std::string totals_heading(const Matrix& matrix) {
  std::set<std::string> names;
  for (const Total& total : matrix.totals) names.insert(total.baseline_name);
  names.erase("");
  if (names.empty()) return "Totals";
  return "Totals against " + (names.size() == 1 ? *names.begin() : "the golden files");
}

std::string line_of(const TotalRow& row) {
  Strings parts = {(row.base ? row.base_text() + " -> " : "") + row.head_text(),
                   row.base ? row.change_text() : "", row.limit_text()};
  std::erase(parts, "");
  return fmt::format("{}, {}: {}", case_label(row.total->program, row.total->name), row.metric,
                     join(parts, ", "));
}

void write_totals(const Matrix& matrix, Page& page) {
  constexpr size_t most = 12;
  const std::vector<TotalRow> rows = total_rows(matrix, false);
  if (rows.empty()) return;
  const bool compares = std::any_of(rows.begin(), rows.end(),
                                    [](const TotalRow& row) { return row.base.has_value(); });
  std::vector<Row> table;
  for (size_t i = 0; i < std::min(rows.size(), most); ++i) {
    const TotalRow& row = rows[i];
    Row& cells = table.emplace_back(Row{{"  " + shortened(row.label, 60)}, {row.metric}});
    if (compares) cells.insert(cells.end(), {{row.base_text()}, {"->"}});
    cells.push_back({row.head_text()});
    if (compares)
      cells.push_back({row.change_text(), row.is_over_limit() ? Colour::red
                                          : row.impact() < 0  ? Colour::green
                                                              : Colour::plain});
    if (!row.limit_text().empty())
      cells.push_back({row.limit_text(), row.is_over_limit() ? Colour::red : Colour::faint});
  }
  page.gap();
  page.line(totals_heading(matrix));
  page.table(table);
  if (rows.size() > most)
    page.line(fmt::format("  and {} more{}", with_commas(rows.size() - most),
                          compares ? ", which changed no more than these" : ""));
}

std::string totals_markdown(const Matrix& matrix) {
  constexpr size_t most = 50;
  const std::vector<TotalRow> rows = total_rows(matrix, false);
  if (rows.empty()) return "";
  std::string text =
      fmt::format("**{}**\n\n| measurement | base | head | change |\n|---|--:|--:|---|\n",
                  as_text(totals_heading(matrix)));
  for (size_t i = 0; i < std::min(rows.size(), most); ++i) {
    const TotalRow& row = rows[i];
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

}  // namespace samegrind
