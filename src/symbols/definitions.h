#pragma once

#include <map>
#include <string_view>
#include <vector>

#include "symbols/elf_file.h"
#include "symbols/location.h"
#include "symbols/units.h"

namespace samegrind {

class DwarfHandle;

/// Every function that a binary's DWARF defines, by name. Identical code folding leaves no other
/// way to a folded function: its entry may be in any unit, and linkers erase its address. This
/// reads all the units, so it is built only when someone asks for the declarations of aliases.
class Definitions {
 public:
  Definitions(DwarfHandle& dwarf, const UnitIndex& units);

  /// Those that fit the symbol best, in the order of the file.
  [[nodiscard]] std::vector<Declaration> find(const ElfSymbol& symbol, DwarfHandle& dwarf) const;

  /// The functions whose entries give this address, in the order of their names.
  [[nodiscard]] std::vector<Alias> starting_at(uint64_t address, DwarfHandle& dwarf) const;

 private:
  struct Definition {
    std::string_view name;
    const CompileUnit* unit;
    uint64_t die;
  };

  /// By name, then in the order of the file.
  std::vector<Definition> definitions_;
  /// Indexes into `definitions_`.
  std::multimap<uint64_t, size_t> by_address_;
};

}  // namespace samegrind
