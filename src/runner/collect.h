#pragma once

#include <sys/types.h>

#include <string>
#include <vector>

#include "base/digest.h"
#include "profile/reader.h"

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

Collected collect_run(const std::string& folder, pid_t first_process);

}  // namespace samegrind
