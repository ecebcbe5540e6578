#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/text.h"
#include "model/check.h"
#include "model/source.h"

namespace samegrind {

/// Whose fault a finding is.
enum class Fault { program, profiler, suite };

std::string_view name_of(Fault fault);

/// One thing that a check objects to. Fields that do not apply stay empty.
struct Finding {
  Check check = Check::run;
  Fault fault = Fault::program;
  /// What happened, in a sentence.
  std::string message;
  /// The evidence: a diff, the functions that differ, the program's last words.
  Strings details;
  /// Whose fault it is, and what to do next.
  std::string advice;
  /// The evidence is too weak to fail a gate: a warning at most, but for `--strict`.
  bool advisory = false;
  Level level = Level::error;
  /// False where a pass would claim what was not done.
  bool waivable = true;
  /// The reason, if it is waived.
  std::string waiver;

  std::string program;
  std::string setting;
  /// The setting that this one was compared with.
  std::string reference_setting;
  std::optional<unsigned> repeat;
  std::string function;
  /// Whether `function` is the program's own code.
  bool own = false;
  SourceLine source;
  std::string profile;
  std::vector<uint64_t> profile_lines;
  /// For a split: the last line of each block, and of the file.
  std::vector<uint64_t> profile_ends;
  uint64_t profile_length = 0;
  /// In the object file of `function`.
  std::vector<uint64_t> addresses;
  /// The line of the golden file that no longer holds.
  SourceLine golden;
  std::string reproduce;
};

using Findings = std::vector<Finding>;

void append(Findings& to, Findings more);

/// Gives each finding its level, and drops those whose check is off.
Findings with_levels(Findings findings, const Policy& policy);

bool has_error(const Findings& findings);

}  // namespace samegrind
