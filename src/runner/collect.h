#pragma once

#include <string>
#include <vector>

#include "base/digest.h"
#include "model/finding.h"
#include "model/suite.h"
#include "profile/reader.h"
#include "valgrind/profiler.h"

namespace samegrind {

/// The files of one run, read and given their lasting names.
struct Collected {
  /// The first process first, then the others by content: process ids would differ next time.
  std::vector<Reading> readings;
  /// Their names in the run's folder.
  Strings names;
  /// Processes that left an empty profile, and those that left only a log.
  size_t empty_profiles = 0;
  size_t missing_profiles = 0;
  /// The lengths of the process ids, in order.
  std::string pid_lengths;
  /// Over all the profiles.
  Digest content;
  Digest layout;
  std::string profiler_log;
};

struct CheckedRun {
  Collected collected;
  /// Of `run` and `format`, without their levels, and with the name of the profile in its folder.
  Findings findings;
  /// Whether its profiles can be compared, however the program ended.
  bool usable = false;
  /// Of all that it printed, if that is to be compared. The files keep only the start.
  Digest output;
  Digest errors;
};

/// Throws a machine error if the profiler could not be started, or failed for a full disk.
CheckedRun check_collected(const std::string& folder, Ending ending, const Program& program,
                           const Strings& profiler_args, const Profiler& profiler);

}  // namespace samegrind
