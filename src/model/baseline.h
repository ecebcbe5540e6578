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
  /// By `Program::id`. One that it lacks is new.
  std::map<std::string, ProgramBaseline> programs;
  /// All its programs, also those that were not profiled, with their cases or regions.
  std::map<std::string, Strings> listed;
  /// See `counting_version`.
  bool has_old_counts = false;
  /// What a report should say of it.
  Strings notices;
  /// Only of a golden file, with the line of each total by its measurement and setting.
  Toolchain toolchain;
  std::map<std::pair<std::string, std::string>, uint64_t> lines;
};

}  // namespace samegrind
