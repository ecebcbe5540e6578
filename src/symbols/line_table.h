#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "symbols/span_map.h"
#include "symbols/string_pool.h"

namespace samegrind {

/// Where a unit's line table is, and what its paths are built from.
struct LineSource {
  std::string_view line_section;
  std::string_view str_section;
  std::string_view line_str_section;
  uint64_t offset = 0;
  /// The unit's `DW_AT_comp_dir`.
  std::string_view folder;
};

/// Paths by the index that rows, `DW_AT_decl_file` and `DW_AT_call_file` use.
struct FileTable {
  std::vector<std::string_view> paths;

  /// Empty for an index that names no file.
  [[nodiscard]] std::string_view at(uint64_t index) const {
    return index < paths.size() ? paths[index] : std::string_view();
  }
};

struct LineHeader {
  FileTable files;
  uint8_t instruction_length = 1;
  bool default_is_statement = true;
  int8_t line_base = 0;
  uint8_t line_range = 1;
  uint8_t opcode_base = 1;
  /// The number of arguments of each standard opcode, from opcode 1.
  std::string_view argument_counts;
  std::string_view program;
};

/// Reads versions 2 to 5. Throws `DwarfError`.
LineHeader read_line_header(const LineSource& source, StringPool& strings);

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
