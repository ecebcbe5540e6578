// A run's costs by the user's own lines. It needs neither the binary nor the sources once it is
// made, and it names no folder of a checkout, so that two builds can be compared by it.

#pragma once

#include <array>
#include <map>
#include <string>
#include <vector>

#include "model/toolchain.h"
#include "model/total.h"

namespace samegrind {

/// What one line spends on its own instructions, or on its calls to one function.
struct LineCost {
  /// The inlined calls in the user's source, the innermost first; empty without debug information.
  std::vector<StackFrame> stack;
  /// Empty for its own instructions.
  std::string callee;
  /// Whether that is own code, also if a library calls it back on this line's behalf.
  bool own = false;
  uint64_t count = 0;
  /// One for each of `Breakdown::metrics`. A library call's is without what it calls back.
  std::vector<uint64_t> costs;
};

struct OwnFunction {
  uint64_t called = 0;
  std::vector<LineCost> line_costs;
  /// The bytes of its machine code, whichever of them ran; 0 if that is not known.
  uint64_t code_size = 0;
};

struct Breakdown {
  Strings metrics;
  /// By `Party`, and then by metric.
  std::array<std::vector<uint64_t>, party_names.size()> parties;
  /// The nanoseconds of `time_metric`, by `Term::part`.
  std::map<std::string, uint64_t> time_parts;
  std::map<std::string, OwnFunction> functions;
  /// For each source file, by its path from the project's root, `line_digest_size` letters for each
  /// of its lines. They tell which lines were edited and which only moved.
  std::map<std::string, std::string> sources;
  /// Calls of own code have only their counts, and share what their callee costs by those.
  bool lacks_call_costs = false;
  /// With the command and the files that it reads.
  Toolchain toolchain;
};

constexpr size_t line_digest_size = 6;

}  // namespace samegrind
