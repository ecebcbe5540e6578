// Walks a unit's entries to find its functions, and a function's to find its inlined calls.
#pragma once

#include "symbols/index.h"

namespace samegrind {

class DwarfHandle;

FunctionIndex read_functions(DwarfHandle& dwarf, const Unit& unit, Depth depth);

InlineTree read_inline_tree(DwarfHandle& dwarf, const Unit& unit, const DwarfFunction& function);

}  // namespace samegrind
