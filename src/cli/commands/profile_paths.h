#pragma once

#include "base/text.h"

namespace samegrind {

struct ProfilePaths {
  /// In the order of the arguments; sorted within a folder. "-" is standard input.
  Strings paths;
  /// The files in folders that are no profiles.
  Strings skipped;
};

/// Expands folders to the profiles in and below them. Throws if a folder
/// holds no profile.
ProfilePaths find_profiles(const Strings& arguments);

}  // namespace samegrind
