#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "symbols/line_header.h"
#include "symbols/span_map.h"

namespace samegrind {

struct LineRow {
  uint32_t file = 0;
  uint32_t line = 0;
  uint32_t discriminator = 0;
  uint16_t column = 0;
  /// How many of the rows just before this one are statements at the same address.
  uint16_t candidates = 0;
};

/// One unit's lines as disjoint spans.
///
/// This is decoded here, not by libdw, for a wrong answer and a measured gain: `dwarf_getsrclines`
/// sorts the rows of all sequences together, which can move a sequence's empty last row into the
/// next one, and it needs several times the time and memory.
class LineTable {
 public:
  LineTable() = default;
  /// Sequences that start outside `code` belong to functions that the linker discarded, and would
  /// cover live ones. Throws `DwarfError`.
  LineTable(LineHeader header, const SpanMap& code);

  [[nodiscard]] const FileTable& files() const { return files_; }
  [[nodiscard]] const SpanMap& spans() const { return spans_; }

  /// Of several rows at the span's address, the last.
  [[nodiscard]] const LineRow& row(const Span& span) const { return rows_[span.index]; }
  /// The other statement rows there.
  [[nodiscard]] std::span<const LineRow> candidates(const Span& span) const {
    return {&row(span) - row(span).candidates, row(span).candidates};
  }

 private:
  FileTable files_;
  std::vector<LineRow> rows_;
  SpanMap spans_;
};

}  // namespace samegrind
