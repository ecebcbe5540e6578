#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "symbols/debug_info.h"
#include "symbols/definitions.h"
#include "symbols/lazy.h"
#include "symbols/read_ahead.h"
#include "symbols/symbol_table.h"
#include "symbols/units.h"

namespace samegrind {

/// The shared index of one binary. Any number of threads may use it, each through a `Session`.
class Binary {
 public:
  /// Throws an input error if the file is not a sound ELF file.
  /// Samples that are known already let the loading of their units overlap decompression.
  explicit Binary(const std::string& path, DebugSearch search = {},
                  std::span<const AddressRange> samples = {});

  [[nodiscard]] const DebugInfo& info() const { return info_; }
  [[nodiscard]] const SymbolTable& symbols() const { return symbols_; }
  [[nodiscard]] const UnitIndex& units() const { return units_; }

  /// The function and all the pieces and copies that the compiler made of it, or of its namesakes.
  [[nodiscard]] std::vector<const SymbolTable::Function*> namesakes_of(std::string_view name) const;

  /// Built with the caller's handle when it is first needed.
  const Definitions& definitions(DwarfHandle& dwarf) const {
    // Too much work for racing threads to do twice.
    const std::lock_guard lock(definitions_mutex_);
    return definitions_.get([&] { return Definitions(dwarf, units_); });
  }

 private:
  struct Named {
    std::string_view name;
    const SymbolTable::Function* function;
  };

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
