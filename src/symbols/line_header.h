#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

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

}  // namespace samegrind
