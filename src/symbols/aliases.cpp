#include "symbols/aliases.h"

#include <algorithm>

#include "symbols/demangle.h"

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
  return std::all_of(names.begin() + 1, names.end(), [&](const ElfSymbol& alias) {
    return alias.name != names[0].name && demangle(alias.name) == demangle(names[0].name);
  });
}

}  // namespace

std::vector<Alias> declare_aliases(const Binary& binary, const SymbolTable::Function& function,
                                   const Declaration& described, DwarfHandle& dwarf) {
  const bool folded = may_have_folded(binary.info()) && !is_one_function(function.names);
  std::vector<Alias> aliases;
  for (const ElfSymbol& symbol : function.names) {
    Declaration& declared = aliases.emplace_back(Alias{symbol.name, described}).declaration;
    if (!folded) continue;
    const std::vector<Declaration> found = binary.definitions(dwarf).find(symbol, dwarf);
    const auto is_twin = [&](const ElfSymbol& other) {
      return other.name == symbol.name && other.source == symbol.source;
    };
    const auto twins =
        static_cast<size_t>(std::count_if(function.names.begin(), function.names.end(), is_twin));
    if (found.size() == twins) {
      declared = found[static_cast<size_t>(std::count_if(function.names.data(), &symbol, is_twin))];
    } else if (!found.empty()) {
      // Overloads that DWARF names alike: no line is better than another's.
      declared = {found[0].name, found[0].file};
    }
  }
  // gold drops the symbols of the static functions that it folds, but leaves their entries whole.
  if (!linked_by_gold(binary.info())) return aliases;
  for (const Alias& entry : binary.definitions(dwarf).starting_at(function.range.start, dwarf)) {
    const auto same = [&](const Alias& alias) { return alias.declaration == entry.declaration; };
    if (std::none_of(aliases.begin(), aliases.end(), same)) aliases.push_back(entry);
  }
  return aliases;
}

}  // namespace samegrind
