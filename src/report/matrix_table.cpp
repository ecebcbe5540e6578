#include "report/matrix_table.h"

#include <algorithm>

#include "base/phrases.h"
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

/// Keeps the heading and the rows that matter most. Returns how many it drops.
size_t shorten(std::vector<Row>& rows) {
  if (rows.size() <= most_rows + 1) return 0;
  for (const Colour colour : {Colour::yellow, Colour::red}) {
    std::stable_partition(rows.begin() + 1, rows.end(), [&](const Row& row) {
      return std::any_of(row.begin(), row.end(),
                         [&](const Piece& p) { return p.colour == colour; });
    });
  }
  const size_t dropped = rows.size() - most_rows - 1;
  rows.resize(most_rows + 1);
  return dropped;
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

}  // namespace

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
  const size_t dropped = shorten(rows);
  write_wrapped(rows, page);
  if (dropped > 0) page.line("and " + count_of(dropped, "more row"));
}

}  // namespace samegrind
