#include <dwarf.h>

#include <algorithm>
#include <tuple>
#include <utility>

#include "model/function_names.h"
#include "symbols/binary.h"
#include "symbols/demangle.h"
#include "symbols/dwarf_handle.h"

namespace samegrind {
namespace {

bool linked_by_gold(const DebugInfo& info) {
  return info.binary().section(".note.gnu.gold-version") != nullptr;
}

/// GNU ld cannot fold functions, and is the one linker that leaves no mark.
bool may_have_folded(const DebugInfo& info) {
  const Section* comment = info.image()->file().section(".comment");
  return comment == nullptr || contains(comment->bytes, "LLD") ||
         contains(comment->bytes, "mold") || linked_by_gold(info);
}

/// The variants of a constructor differ only in their mangling.
bool is_one_function(std::span<const ElfSymbol> names) {
  return std::ranges::all_of(names.subspan(1), [&](const ElfSymbol& alias) {
    return alias.name != names[0].name && demangle(alias.name) == demangle(names[0].name);
  });
}

Definitions read_definitions(DwarfHandle& dwarf, const UnitIndex& units) {
  Definitions all;
  for (const CompileUnit& unit : units.units) {
    for (const DwarfFunction& function : read_functions(dwarf, unit, Depth::scopes).functions) {
      Dwarf_Die die = dwarf.entry(unit, function.die);
      all.by_name.push_back({dwarf.function_name(die), &unit, function.die});
      dwarf_lowpc(&die, &all.by_name.back().address);
    }
  }
  std::ranges::stable_sort(all.by_name, {}, &Definitions::Function::name);
  for (const Definitions::Function& function : all.by_name)
    all.by_address.emplace(function.address, &function);
  return all;
}

/// Of the definitions that fit the symbol best, in the order of the file.
std::vector<Declaration> declarations_of(const ElfSymbol& symbol, const Definitions& definitions,
                                         DwarfHandle& dwarf) {
  const auto named = [&](std::string_view name) {
    return std::equal_range(definitions.by_name.begin(), definitions.by_name.end(),
                            Definitions::Function{name},
                            [](auto& a, auto& b) { return a.name < b.name; });
  };
  auto [first, last] = named(without_clone_suffix(symbol.name));
  // gcc gives a C++ function with internal linkage no linkage name, only its plain one.
  if (first == last) std::tie(first, last) = named(unqualified_name(demangle(symbol.name)));
  std::vector<Declaration> best;
  int best_fit = 1;
  for (auto it = first; it != last; ++it) {
    if (it->address != symbol.address && dwarf.info().code().find(it->address) != nullptr) continue;
    Dwarf_Die unit = dwarf.contents_of(*it->unit);
    const Dwarf_Die die = dwarf.entry(*it->unit, it->die);
    // Static functions may share a name: the file that the symbol is listed under tells them apart.
    const bool right_file = file_name(dwarf.text(unit, DW_AT_name)) == file_name(symbol.source);
    Dwarf_Attribute external;
    const bool is_external = inherited(die, DW_AT_external, &external) != nullptr;
    const int fit = right_file ? 2 : static_cast<int>(is_external || last - first == 1);
    if (fit < best_fit) continue;
    if (std::exchange(best_fit, fit) < fit) best.clear();
    const Declaration declared = dwarf.declaration_of(die);
    if (std::ranges::count(best, declared) == 0) best.push_back(declared);
  }
  return best;
}

}  // namespace

const Definitions& Binary::definitions(DwarfHandle& dwarf) const {
  // Too much work for racing threads to do twice.
  const std::lock_guard lock(definitions_mutex_);
  return definitions_.get([&] { return read_definitions(dwarf, units_); });
}

std::vector<Alias> Binary::aliases_of(const SymbolTable::Function& function,
                                      const Declaration& described, DwarfHandle& dwarf) const {
  const bool folded = may_have_folded(info_) && !is_one_function(function.names);
  std::vector<Alias> aliases;
  for (const ElfSymbol& symbol : function.names) {
    Declaration& declared = aliases.emplace_back(Alias{symbol.name, described}).declaration;
    if (!folded) continue;
    const std::vector<Declaration> found = declarations_of(symbol, definitions(dwarf), dwarf);
    const auto is_twin = [&](const ElfSymbol& other) {
      return other.name == symbol.name && other.source == symbol.source;
    };
    const auto twins = static_cast<size_t>(std::ranges::count_if(function.names, is_twin));
    if (found.size() == twins) {
      declared = found[static_cast<size_t>(std::count_if(function.names.data(), &symbol, is_twin))];
    } else if (!found.empty()) {
      // Overloads that DWARF names alike: no line is better than another's.
      declared = {found[0].name, found[0].file};
    }
  }
  // gold drops the symbols of the static functions that it folds, but leaves their entries whole.
  if (!linked_by_gold(info_)) return aliases;
  for (auto [it, last] = definitions(dwarf).by_address.equal_range(function.range.start);
       it != last; ++it) {
    const Definitions::Function& entry = *it->second;
    const Declaration declared = dwarf.declaration_of(dwarf.entry(*entry.unit, entry.die));
    if (std::ranges::count(aliases, declared, &Alias::declaration) == 0)
      aliases.push_back({entry.name, declared});
  }
  return aliases;
}

}  // namespace samegrind
