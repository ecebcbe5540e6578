// How two runs or two profiles differ, function by function. judge/difference finds it.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/amount.h"
#include "model/source.h"

namespace samegrind {

/// A count on the first side and on the second.
struct Change {
  Amount before = 0;
  Amount after = 0;

  [[nodiscard]] bool changed() const { return before != after; }
  [[nodiscard]] Amount size() const { return magnitude(after - before); }
  void operator+=(const Change& more) { *this = {before + more.before, after + more.after}; }
};

/// A function as a profile names it, without its recursion depth and its callers.
struct FunctionName {
  std::string name;
  std::string object;
  std::string file;
  auto operator<=>(const FunctionName&) const = default;
};

/// The cost of one instruction, or of one source line if `address` is 0.
struct LineDifference {
  uint64_t address = 0;
  CodePlace place;
  Change cost;
};

struct CallDifference {
  FunctionName callee;
  Change count;
};

/// One call into a library, and what it cost with all that it called.
struct LibraryCall {
  /// "a -> b" where the two sides call other functions, as under another CPU setting.
  std::string callee;
  LineDifference line;
};

/// The instruction at which a function takes another path.
struct FirstDivergence {
  enum class Certainty {
    /// It is only the first whose count differs.
    count,
    /// It ends a loop equally often, but after another number of rounds.
    loop,
    /// It is a branch that is reached equally often and goes another way.
    branch,
  };
  LineDifference line;
  Certainty certainty = Certainty::count;
};

struct FunctionDifference {
  FunctionName function;
  /// The first event that differs anywhere in the function; all costs here count it. Empty if only
  /// its calls differ.
  std::string event;
  Change self;
  Change called;
  /// Only those that changed.
  std::vector<LineDifference> lines;
  std::vector<CallDifference> calls;
  /// For own code that runs alike and yet pays another price in a library: the call that moves
  /// most.
  std::optional<LibraryCall> library_call;
  std::optional<FirstDivergence> divergence;
  /// The function where this difference begins: itself, or the one from which it merely follows.
  FunctionName origin;

  bool own = false;
  /// Whether it ran.
  bool in_before = true;
  bool in_after = true;
  /// The same costs and calls in the same order, but on other lines, as after an edit above it.
  bool only_moved = false;
  /// Other functions call it equally often, so they do not explain why it differs.
  bool called_alike = false;
  /// It is an origin, but what another origin left in the heap could account for that.
  bool may_follow = false;

  [[nodiscard]] bool is_origin() const { return origin == function; }
  /// Its call into a library, or else the first of its lines.
  [[nodiscard]] Origin place() const {
    CodePlace at = lines.empty() ? CodePlace{} : lines.front().place;
    if (library_call) at = library_call->line.place;
    Origin place{{function.name, at.source}};
    if (!at.inlined.empty()) place.inline_stack = {{at.inlined, at.source}, {function.name}};
    return place;
  }
};

struct Difference {
  /// The likeliest origin first.
  std::vector<FunctionDifference> functions;
};

}  // namespace samegrind
