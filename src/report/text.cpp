#include "report/text.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "base/keys.h"
#include "base/lists.h"
#include "base/phrases.h"
#include "report/nightly.h"
#include "report/overview.h"

namespace samegrind {
namespace {

constexpr size_t widest = 100;
constexpr size_t most_rows = 24;

Piece piece_of(const Cell& cell) {
  if (cell.worst == Level::error) return {cell.words(), Colour::red};
  if (cell.worst != Level::off || cell.splits > 0) return {cell.words(), Colour::yellow};
  return {cell.words(), cell.is_finished ? Colour::green : Colour::faint};
}

std::vector<Row> transposed(const std::vector<Row>& rows) {
  std::vector<Row> result(rows.front().size());
  for (const Row& row : rows) {
    for (size_t i = 0; i < row.size(); ++i) result[i].push_back(row[i]);
  }
  return result;
}

/// Keeps the heading and the rows that matter most.
void shorten(std::vector<Row>& rows) {
  if (rows.size() <= most_rows + 1) return;
  for (const Colour colour : {Colour::yellow, Colour::red}) {
    const auto has_it = [&](const Row& row) {
      return std::ranges::count(row, colour, &Piece::colour) > 0;
    };
    std::stable_partition(rows.begin() + 1, rows.end(), has_it);
  }
  rows.resize(most_rows + 1);
}

/// Wide tables continue below, each stretch with the first column.
void write_wrapped(const std::vector<Row>& rows, Page& page) {
  const std::vector<Row> columns = transposed(rows);
  for (size_t next = 1; next < columns.size();) {
    std::vector<Row> stretch = {columns[0], columns[next++]};
    for (; next < columns.size(); ++next) {
      stretch.push_back(columns[next]);
      if (table_width(transposed(stretch)) <= widest) continue;
      stretch.pop_back();
      break;
    }
    page.gap();
    page.table(transposed(stretch));
  }
}

/// One cell for each program and setting, turned so that it fits.
void write_matrix_table(const Matrix& matrix, const Findings& findings, Page& page) {
  Cells cells = cells_of(matrix, findings);
  std::vector<Row> rows = {{{""}}};
  for (const SettingSummary& summary : matrix.settings) rows[0].push_back({label_of(summary)});
  for (const std::string& program : matrix.programs) {
    Row& row = rows.emplace_back(Row{{program}});
    for (const SettingSummary& summary : matrix.settings) {
      row.push_back(piece_of(cells[{program, summary.setting.name}]));
    }
  }
  if (table_width(rows) > widest && table_width(transposed(rows)) < table_width(rows)) {
    rows = transposed(rows);
  }
  const size_t all = rows.size() - 1;
  shorten(rows);
  write_wrapped(rows, page);
  page.count_rest("", all, most_rows, "more row");
}

void write_reach(const Reach& reach, Page& page) {
  page.gap();
  for (const std::string& line : reach.lines) {
    page.line({{(&line == reach.lines.data() ? "" : "  ") + line,
                reach.is_none ? Colour::yellow : Colour::plain}});
  }
  page.gap();
}

Piece effect_of(const SettingSummary& summary, const Strings& automatic) {
  if (summary.effect == SettingEffect::unverified) return {"could not be verified", Colour::red};
  if (summary.effect != SettingEffect::effective) return {"no effect", Colour::faint};
  if (!is_among(summary.setting.name, automatic)) return {"the same as one above", Colour::faint};
  Strings functions = strings_of(summary.changes, &VariantChange::function);
  // Names that everyone knows make the best examples.
  std::stable_partition(functions.begin(), functions.end(), [](const std::string& name) {
    return name.starts_with("mem") || name.starts_with("str") || name == "exp" || name == "log" ||
           name == "floor";
  });
  return {"other code for " + list_of(functions, 3), Colour::green};
}

void write_totals(const Matrix& matrix, Page& page) {
  constexpr size_t most = 12;
  const std::vector<TotalRow> rows = total_rows(matrix, false);
  if (rows.empty()) return;
  const bool compares = std::ranges::any_of(rows, [](auto& row) { return row.base.has_value(); });
  std::vector<Row> table;
  for (const TotalRow& row : first_few(rows, most)) {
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
    for (const StoryLine& line : first_few(section.lines, most)) {
      page.line("  " + line.title);
      if (!line.past.empty()) page.line("    " + line.past);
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
  page.count_rest("", trends.programs.size(), most, "more program");
  page.gap();
  const Series& splits = trends.splits;
  for (const std::string& change : value_or_empty(splits.changes, splits.values.size() - 1))
    page.line("The toolchain changed: " + change);
  page.gap();
}

}  // namespace

std::string text_of(const Report& report, const TextOptions& options) {
  Page page(options.colour);
  const Reach reach = reach_of(report, 5);
  if (reach.is_none) write_reach(reach, page);
  Findings shown = report.findings;
  std::erase_if(shown, [&](const Finding& finding) { return report.only_counts(finding); });
  write_findings(shown, options.results_folder, page);
  if (report.matrix) {
    // A table of nothing but `ok` tells no more than the last line does.
    if (!shown.empty() || !report.complete || report.matrix->shows_profiler ||
        !report.matrix->shard.empty())
      write_matrix_table(*report.matrix, report.findings, page);
    write_totals(*report.matrix, page);
  }
  if (!reach.is_none) write_reach(reach, page);
  page.gap();
  for (const std::string& note : texts_of_notes(report.notes)) page.note(note);
  if (options.trends != nullptr) write_nightly(*options.trends, page);
  for (const std::string& path : report.updated) page.line("Updated " + path);
  if (!report.patch.empty())
    page.line("To accept the new golden files, from the repository's root: " +
              patch_command(report, options.results_folder));
  page.line({verdict_word(report.verdict()), {"  " + summary_of(report)}});
  return page.text();
}

std::string text_of(const Diagnosis& diagnosis, const TextOptions& options) {
  Page page(options.colour);
  page.table(
      {{{"profiler"}, {fmt::format("{} ({})", diagnosis.profiler, diagnosis.profiler_path)}},
       {{"machine"},
        {fmt::format("{}, {} at a time", diagnosis.architecture, count_of(diagnosis.jobs, "run"))}},
       {{"tracer"},
        diagnosis.why_no_tracer.empty()
            ? Piece{"works, so CPU models are available and pins reach every program"}
            : Piece{diagnosis.why_no_tracer +
                        "; so there are no CPU models, and pins reach only calls of libc",
                    Colour::yellow}},
       {{"counter"},
        diagnosis.why_no_counter.empty()
            ? Piece{"works, so gates on totals take a third of Callgrind's time"}
            : Piece{diagnosis.why_no_counter +
                        "; so Callgrind does its work, more slowly and without seeing sleeps",
                    Colour::yellow}},
       {{"C library"},
        {diagnosis.libc + (diagnosis.libc_symbols
                               ? ", with debug symbols"
                               : ", without debug symbols (libc6-dbg names its functions)")}}});
  page.gap();
  std::vector<Row> rows = {{{"setting"}, {"hwcaps"}, {"under the profiler"}}};
  for (const SettingSummary& summary : diagnosis.settings) {
    if (summary.effect == SettingEffect::baseline) continue;
    rows.push_back({{summary.setting.name},
                    {join(summary.setting.hwcaps, ",")},
                    effect_of(summary, diagnosis.automatic)});
  }
  page.table(rows);
  page.gap();
  rows = {{{"CPU model"}, {"under the profiler"}}};
  size_t models = 0;
  for (const SettingSummary& summary : diagnosis.models) {
    if (summary.failure.empty()) ++models;
    rows.push_back({{summary.setting.name},
                    summary.failure.empty() ? Piece{"verified", Colour::green}
                                            : Piece{summary.failure, Colour::yellow}});
  }
  if (diagnosis.why_no_tracer.empty()) page.table(rows);
  page.gap();
  page.line(fmt::format("Ready. `settings: auto` runs the baseline and {} here{}.",
                        count_of(diagnosis.automatic.size() - 1, "more setting"),
                        models == 0 ? ""
                                    : fmt::format(", and {} where a program asks the processor",
                                                  count_of(models, "model"))));
  return page.text();
}

}  // namespace samegrind
