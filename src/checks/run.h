#pragma once

#include <span>
#include <string>

#include "model/finding.h"
#include "model/suite.h"
#include "process/command.h"
#include "profile/reader.h"

namespace samegrind {

/// What one run left behind.
struct Remains {
  Ending ending;
  /// One for each profile that is not empty.
  std::span<const Reading> readings;
  /// How many processes left none.
  size_t lost_profiles = 0;
  std::string profiler_log;
  /// The last of what the program wrote to standard error.
  std::string error_output;
};

/// Whether there are complete profiles with costs in them, however the program ended.
bool has_usable_profiles(const Remains& remains);

/// At most one finding: the program did not end as expected or in time, or left no usable profile.
Findings check_run(const Program& program, const Remains& remains);

}  // namespace samegrind
