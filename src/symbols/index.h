// The parts of the shared index. Each is built once, on first use, and is immutable after.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>
#include <vector>

#include "symbols/lazy.h"
#include "symbols/line_table.h"
#include "symbols/span_map.h"

namespace samegrind {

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

}  // namespace samegrind
