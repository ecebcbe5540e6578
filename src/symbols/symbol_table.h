#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "symbols/elf_file.h"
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

}  // namespace samegrind
