#pragma once

#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "symbols/debug_info.h"
#include "symbols/elf_file.h"
#include "symbols/index.h"
#include "symbols/span_map.h"

namespace samegrind {

/// Which function owns an address, by the ELF symbols.
class SymbolTable {
 public:
  /// The symbols at one address: aliases, and functions that the linker folded into one.
  struct Function {
    AddressRange range;
    /// The shortest name first, then by the alphabet, so that no order in the file matters.
    std::span<const ElfSymbol> names;
  };

  SymbolTable() = default;
  /// `code` bounds the symbols that have no size; they reach up to the next one.
  SymbolTable(std::vector<ElfSymbol> symbols, const SpanMap& code);
  SymbolTable(SymbolTable&&) = default;
  SymbolTable& operator=(SymbolTable&&) = default;

  [[nodiscard]] const Function* find(uint64_t address) const {
    const Span* span = spans_.find(address);
    return span != nullptr ? &functions_[span->index] : nullptr;
  }

  [[nodiscard]] const SpanMap& spans() const { return spans_; }
  /// In order of address.
  [[nodiscard]] const std::vector<Function>& functions() const { return functions_; }

 private:
  std::vector<ElfSymbol> symbols_;
  std::vector<Function> functions_;
  SpanMap spans_;
};

/// Every function that a binary's DWARF defines. Identical code folding leaves no other way to a
/// folded function: its entry may be in any unit, and linkers erase its address. This takes all the
/// units, so it is built only when someone asks for the declarations of aliases.
struct Definitions {
  struct Function {
    std::string_view name;
    const CompileUnit* unit = nullptr;
    uint64_t die = 0;
    /// 0 if its entry gives none.
    uint64_t address = 0;
  };
  /// Namesakes are in the order of the file.
  std::vector<Function> by_name;
  std::multimap<uint64_t, const Function*> by_address;
};

/// The shared index of one binary. Any number of threads may use it, each through a `Session`.
class Binary {
 public:
  /// Throws an input error if the file is not a sound ELF file.
  /// Addresses that are known already let the loading of their units overlap decompression.
  explicit Binary(const std::string& path, DebugSearch search = {},
                  std::span<const AddressRange> wanted = {});

  [[nodiscard]] const DebugInfo& info() const { return info_; }
  [[nodiscard]] const SymbolTable& symbols() const { return symbols_; }
  [[nodiscard]] const UnitIndex& units() const { return units_; }

  /// The function and all the pieces and copies that the compiler made of it, or of its namesakes.
  [[nodiscard]] std::vector<const SymbolTable::Function*> namesakes_of(std::string_view name) const;

  /// Gives each name of a function its declaration. `described` is that of the function which DWARF
  /// has at the address, and holds for true aliases.
  std::vector<Alias> aliases_of(const SymbolTable::Function& function, const Declaration& described,
                                DwarfHandle& dwarf) const;

 private:
  using Named = std::pair<std::string_view, const SymbolTable::Function*>;

  /// Built with the caller's handle when it is first needed.
  const Definitions& definitions(DwarfHandle& dwarf) const;

  /// Only while the constructor runs.
  std::vector<EarlyUnit> early_;
  DebugInfo info_;
  SymbolTable symbols_;
  UnitIndex units_;
  /// Sorted by name without clone suffix.
  Lazy<std::vector<Named>> by_name_;
  mutable std::mutex definitions_mutex_;
  Lazy<Definitions> definitions_;
};

}  // namespace samegrind
