// When a profiler and DWARF mean the same, although they spell it differently.
#pragma once

#include <string_view>

#include "model/source.h"

namespace samegrind {

/// Whether the profile's name for a function is one of the ELF symbols that own the address.
bool names_owner(std::string_view name, const AddressFacts& facts);

/// Whether a `cfni=` name, or its absence, is right for the address.
bool names_inlined(std::string_view name, const AddressFacts& facts);

/// Valgrind leaves paths unnormalised, and may put a relative compilation folder in front twice.
bool same_source_file(std::string_view a, std::string_view b);

}  // namespace samegrind
