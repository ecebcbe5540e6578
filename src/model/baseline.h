#pragma once

#include <map>
#include <string>
#include <vector>

#include "model/measurement.h"
#include "model/toolchain.h"

namespace samegrind {

/// What the totals of one program are held against.
struct ProgramBaseline {
  /// A golden file gives one for each setting, with nothing but its metrics.
  std::vector<Measurement> runs;
  /// Why there are none, as a sentence, with evidence and what to do.
  std::string failure;
  Strings details;
  std::string advice;
};

struct Baseline {
  enum class Kind { none, golden, results, commit };

  Kind kind = Kind::none;
  /// For people: "main (1a2b3c4d5e)", or a path.
  std::string name;
  /// By name. A program that it lacks is new.
  std::map<std::string, ProgramBaseline> programs;
  /// The programs that it has, and the suite no longer.
  Strings gone;
  /// Only of a golden file, with the line of each setting's total.
  Toolchain toolchain;
  std::map<std::string, uint64_t> lines;
};

}  // namespace samegrind
