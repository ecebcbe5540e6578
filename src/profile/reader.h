#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "profile/profile.h"

namespace samegrind {

struct FormatProblem {
  uint64_t line = 0;
  std::string message;
};

struct Reading {
  Profile profile;
  std::vector<FormatProblem> problems;
  /// False if a problem stopped the reader, or the file is cut short.
  bool whole = true;
  bool cut_short = false;
};

enum class Detail {
  /// Blocks and totals, which is all that `format` and `contiguity` need.
  outline,
  records,
};

/// Tells a profile, even a damaged one, from any other file by its beginning.
bool looks_like_profile(std::string_view text);

Reading read_profile(std::string_view text, Detail detail = Detail::records);

}  // namespace samegrind
