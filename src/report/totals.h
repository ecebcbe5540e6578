// Totals, as the rows that every format shows.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/case.h"
#include "model/report.h"
#include "report/page.h"

namespace samegrind {

/// One metric of one total. It points into the report.
struct TotalRow {
  const Total* total = nullptr;
  std::string metric;
  /// "parser", or "parser, no-avx2" where there are several settings.
  std::string label;
  std::optional<uint64_t> base;
  uint64_t head = 0;

  [[nodiscard]] double impact() const { return base ? impact_of({*base, head}) : 0; }
  [[nodiscard]] bool is_over_limit() const;
  [[nodiscard]] std::string base_text() const;
  /// With "~" where the repeats differ.
  [[nodiscard]] std::string head_text() const;
  /// "+12.5% slower", "unchanged", or "-" without a baseline.
  [[nodiscard]] std::string change_text() const;
  /// "within 2%", "over 2%", or empty if it is not judged.
  [[nodiscard]] std::string limit_text() const;
};

/// Instructions and the metrics that have a limit: those over it first, and then by their change.
/// Unless `every_setting`, each unit has only its first row for a metric, and those that fail.
std::vector<TotalRow> total_rows(const Matrix& matrix, bool every_setting);

/// "Totals against main (1a2b3c4d5e)".
std::string totals_heading(const Matrix& matrix);

/// "parser, instructions: 100 -> 112, +12.0% slower, over 2%".
std::string line_of(const TotalRow& row);

void write_totals(const Matrix& matrix, Page& page);
std::string totals_markdown(const Matrix& matrix);

/// The table, and for what changed most its lines and its flame graph.
std::string totals_html(const Matrix& matrix, const MeasuredSources& sources);

}  // namespace samegrind
