// A separate debug file in the form that the profiler reads most quickly.
#pragma once

#include <string>

#include "symbols/elf_file.h"

namespace samegrind {

/// A copy of a 64-bit file with no compressed section; without `with_dwarf`, with only its symbols.
/// Throws an input error for a damaged file.
std::string plain_debug_file(const ElfFile& file, bool with_dwarf);

}  // namespace samegrind
