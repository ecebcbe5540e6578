// The parts of the shared index. Each is built once, on first use, and is immutable after.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "symbols/line_table.h"
#include "symbols/span_map.h"

namespace samegrind {

/// A value that is built on first use and never changes after. Nobody waits: threads that race
/// each build it, and all but one throw theirs away.
template <typename T>
class Lazy {
 public:
  ~Lazy() { delete peek(); }

  template <typename Build>
  const T& get(Build build) const {
    const T* value = peek();
    if (value != nullptr) return *value;
    auto built = std::make_unique<const T>(build());
    return value_.compare_exchange_strong(value, built.get()) ? *built.release() : *value;
  }

  /// Null until it is built.
  [[nodiscard]] const T* peek() const { return value_.load(std::memory_order_acquire); }

 private:
  mutable std::atomic<const T*> value_ = nullptr;
};

class DebugInfo;
class DwarfHandle;

struct Declaration {
  /// As in the source: not mangled and not qualified.
  std::string_view name;
  std::string_view file;
  uint32_t line = 0;
  bool operator==(const Declaration&) const = default;
};

struct InlinedCall {
  static constexpr uint32_t no_parent = UINT32_MAX;

  /// The linkage name if there is one.
  std::string_view function;
  uint64_t die = 0;
  uint32_t parent = no_parent;
  /// Where its parent calls it.
  LineRow site;
};

struct InlineTree {
  /// Of the function that holds the calls.
  std::string_view name;
  std::string_view linkage_name;
  /// Parents come before their children.
  std::vector<InlinedCall> calls;
  /// To the innermost call.
  SpanMap spans;
};

struct DwarfFunction {
  uint64_t die = 0;
  Lazy<InlineTree> tree;
  Lazy<Declaration> declaration;
};

struct FunctionIndex {
  std::vector<DwarfFunction> functions;
  SpanMap spans;
};

/// How far a unit is searched for functions. Most of a C++ unit is types and declarations, and
/// nearly every function is at the top, so each depth is only tried when the one before has failed.
enum class Depth { top, scopes, everything };

struct CompileUnit {
  uint64_t die = 0;
  Lazy<LineTable> lines;
  std::array<Lazy<FunctionIndex>, 3> functions;
};

/// One of the names of the function at an address, and where the function of that name is declared.
struct Alias {
  std::string_view name;
  Declaration declaration;
};

FunctionIndex read_functions(DwarfHandle& dwarf, const CompileUnit& unit, Depth depth);

/// The same at the top depth, if that takes no look outside the unit.
std::optional<FunctionIndex> read_plain_functions(DwarfHandle& dwarf, const CompileUnit& unit);

InlineTree read_inline_tree(DwarfHandle& dwarf, const CompileUnit& unit,
                            const DwarfFunction& function);

/// A binary's units, and which one owns each address. Nothing inside a unit is read for this.
struct UnitIndex {
  /// In the order of the file.
  std::vector<CompileUnit> units;
  /// Where several units cover an address, as they do for an inline function, the first has it.
  SpanMap spans;
  bool has_split_units = false;
};

UnitIndex read_units(const DebugInfo& info);

/// A unit that was read before the index of units existed.
struct EarlyUnit {
  uint64_t die = 0;
  LineTable lines;
  FunctionIndex functions;
};

/// Reads the units that the wanted addresses touch as they come out of the decompressor. Inflating
/// a large
/// `.debug_info` takes as long as all the rest and cannot be divided, so this is the only work that
/// a second thread can do meanwhile. It stops when the section is complete, since every thread can
/// then help, and leaves any damage to be found later.
std::vector<EarlyUnit> read_ahead(const DebugInfo& info, std::span<const AddressRange> wanted);

/// Moves what was read into the index.
void adopt(std::vector<EarlyUnit> early, const UnitIndex& index);

}  // namespace samegrind
