#pragma once

#include <vector>

#include "symbols/index.h"

namespace samegrind {

class DebugInfo;

/// A binary's units, and which one owns each address. Nothing inside a unit is read for this.
struct UnitIndex {
  /// In the order of the file.
  std::vector<CompileUnit> units;
  /// Where several units cover an address, as they do for an inline function, the first has it.
  SpanMap spans;
  bool has_split_units = false;
};

UnitIndex read_units(const DebugInfo& info);

/// By the offset of its entry; null if there is none.
const CompileUnit* unit_at_offset(const std::vector<CompileUnit>& units, uint64_t die);

}  // namespace samegrind
