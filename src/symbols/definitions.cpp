#include "symbols/definitions.h"

#include <dwarf.h>

#include <algorithm>
#include <tuple>

#include "model/function_names.h"
#include "symbols/demangle.h"
#include "symbols/dwarf_handle.h"
#include "symbols/functions.h"

namespace samegrind {

Definitions::Definitions(DwarfHandle& dwarf, const UnitIndex& units) {
  for (const Unit& unit : units.units) {
    for (const DwarfFunction& function : read_functions(dwarf, unit, Depth::scopes).functions) {
      Dwarf_Die die = dwarf.entry(unit, function.die);
      const std::string_view name = dwarf.linkage_name(die);
      definitions_.push_back(
          {name.empty() ? dwarf.text(die, DW_AT_name) : name, &unit, function.die});
    }
  }
  std::stable_sort(definitions_.begin(), definitions_.end(),
                   [](auto& a, auto& b) { return a.name < b.name; });
}

std::optional<Declaration> Definitions::find(const ElfSymbol& symbol, DwarfHandle& dwarf) const {
  const auto named = [&](std::string_view name) {
    return std::equal_range(definitions_.begin(), definitions_.end(), Definition{name, nullptr, 0},
                            [](auto& a, auto& b) { return a.name < b.name; });
  };
  auto [first, last] = named(without_clone_suffix(symbol.name));
  // gcc gives a C++ function with internal linkage no linkage name, only its plain one.
  if (first == last) std::tie(first, last) = named(unqualified_name(demangle(symbol.name)));
  const Definition* best = nullptr;
  int best_fit = 0;
  for (auto it = first; it != last; ++it) {
    Dwarf_Die unit = dwarf.contents_of(*it->unit);
    Dwarf_Die die = dwarf.entry(*it->unit, it->die);
    // Static functions may share a name: the file that the symbol is listed under tells them apart.
    const bool right_file = file_name(dwarf.text(unit, DW_AT_name)) == file_name(symbol.source);
    const bool is_external = dwarf_hasattr_integrate(&die, DW_AT_external) != 0;
    const int fit = right_file ? 3 : 1 + static_cast<int>(is_external);
    if (fit > best_fit && (right_file || is_external || last - first == 1)) {
      best = &*it;
      best_fit = fit;
    }
  }
  if (best == nullptr) return std::nullopt;
  return dwarf.declaration_of(dwarf.entry(*best->unit, best->die));
}

}  // namespace samegrind
