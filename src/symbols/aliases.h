#pragma once

#include <vector>

#include "symbols/binary.h"
#include "symbols/location.h"

namespace samegrind {

/// Gives each name of a function its declaration. `described` is that of the function which DWARF
/// has at the address, and holds for true aliases.
std::vector<Alias> declare_aliases(const Binary& binary, const SymbolTable::Function& function,
                                   const Declaration& described, DwarfHandle& dwarf);

}  // namespace samegrind
