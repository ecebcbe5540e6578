// Walks a unit's entries to find its functions, and a function's to find its inlined calls.
#pragma once

#include <optional>

#include "symbols/index.h"

namespace samegrind {

class DwarfHandle;

FunctionIndex read_functions(DwarfHandle& dwarf, const CompileUnit& unit, Depth depth);

/// The same at the top depth, if that takes no look outside the unit.
std::optional<FunctionIndex> read_plain_functions(DwarfHandle& dwarf, const CompileUnit& unit);

InlineTree read_inline_tree(DwarfHandle& dwarf, const CompileUnit& unit,
                            const DwarfFunction& function);

}  // namespace samegrind
