#include "symbols/definitions.h"

#include <dwarf.h>

#include <algorithm>
#include <tuple>
#include <utility>

#include "model/function_names.h"
#include "symbols/demangle.h"
#include "symbols/dwarf_handle.h"
#include "symbols/functions.h"

namespace samegrind {

Definitions::Definitions(DwarfHandle& dwarf, const UnitIndex& units) {
  for (const CompileUnit& unit : units.units) {
    for (const DwarfFunction& function : read_functions(dwarf, unit, Depth::scopes).functions) {
      Dwarf_Die die = dwarf.entry(unit, function.die);
      definitions_.push_back({dwarf.function_name(die), &unit, function.die});
    }
  }
  std::stable_sort(definitions_.begin(), definitions_.end(),
                   [](auto& a, auto& b) { return a.name < b.name; });
  for (size_t i = 0; i < definitions_.size(); ++i) {
    Dwarf_Die die = dwarf.entry(*definitions_[i].unit, definitions_[i].die);
    Dwarf_Addr address = 0;
    if (dwarf_lowpc(&die, &address) == 0) by_address_.emplace(address, i);
  }
}

std::vector<Alias> Definitions::starting_at(uint64_t address, DwarfHandle& dwarf) const {
  std::vector<Alias> aliases;
  for (auto [it, last] = by_address_.equal_range(address); it != last; ++it) {
    const Definition& definition = definitions_[it->second];
    aliases.push_back(
        {definition.name, dwarf.declaration_of(dwarf.entry(*definition.unit, definition.die))});
  }
  return aliases;
}

std::vector<Declaration> Definitions::find(const ElfSymbol& symbol, DwarfHandle& dwarf) const {
  const auto named = [&](std::string_view name) {
    return std::equal_range(definitions_.begin(), definitions_.end(), Definition{name, nullptr, 0},
                            [](auto& a, auto& b) { return a.name < b.name; });
  };
  auto [first, last] = named(without_clone_suffix(symbol.name));
  // gcc gives a C++ function with internal linkage no linkage name, only its plain one.
  if (first == last) std::tie(first, last) = named(unqualified_name(demangle(symbol.name)));
  std::vector<Declaration> best;
  int best_fit = 1;
  for (auto it = first; it != last; ++it) {
    Dwarf_Die unit = dwarf.contents_of(*it->unit);
    Dwarf_Die die = dwarf.entry(*it->unit, it->die);
    Dwarf_Addr address = 0;
    dwarf_lowpc(&die, &address);
    if (address != symbol.address && dwarf.info().code().find(address) != nullptr) continue;
    // Static functions may share a name: the file that the symbol is listed under tells them apart.
    const bool right_file = file_name(dwarf.text(unit, DW_AT_name)) == file_name(symbol.source);
    Dwarf_Attribute external;
    const bool is_external = inherited(die, DW_AT_external, &external) != nullptr;
    const int fit = right_file ? 2 : static_cast<int>(is_external || last - first == 1);
    if (fit < best_fit) continue;
    if (std::exchange(best_fit, fit) < fit) best.clear();
    const Declaration declared = dwarf.declaration_of(die);
    if (std::find(best.begin(), best.end(), declared) == best.end()) best.push_back(declared);
  }
  return best;
}

}  // namespace samegrind
