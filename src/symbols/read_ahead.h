#pragma once

#include <span>
#include <vector>

#include "symbols/units.h"

namespace samegrind {

/// A unit that was read before the index of units existed.
struct EarlyUnit {
  uint64_t die = 0;
  LineTable lines;
  FunctionIndex functions;
};

/// Reads the units that the samples touch as they come out of the decompressor. Inflating a large
/// `.debug_info` takes as long as all the rest and cannot be divided, so this is the only work that
/// a second thread can do meanwhile. It stops when the section is complete, since every thread can
/// then help, and leaves any damage to be found later.
std::vector<EarlyUnit> read_ahead(const DebugInfo& info, std::span<const AddressRange> samples);

/// Moves what was read into the index.
void adopt(std::vector<EarlyUnit> early, const UnitIndex& index);

}  // namespace samegrind
