#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "profile/line_reader.h"
#include "profile/profile.h"

namespace samegrind {

struct FormatProblem {
  uint64_t line = 0;
  std::string message;
};

struct Reading {
  Profile profile;
  std::vector<FormatProblem> problems;
  /// What is odd, but leaves the costs readable.
  std::vector<FormatProblem> oddities;
  /// False if a problem stopped the reader, or the file is cut short.
  bool whole = true;
  bool cut_short = false;
  /// Whether the last part has `summary:` or `totals:`.
  bool has_sum = false;
  /// The last problem is no fault of the file, but one of our limits.
  bool past_limit = false;
};

enum class Detail {
  /// Totals and Callgrind's blocks, which is all that `format` and `contiguity` need.
  outline,
  records,
};

/// So much of a file's beginning tells whether it is a profile.
constexpr size_t telling_bytes = 65536;

/// Tells a profile, even a damaged one, from any other file by its beginning.
bool looks_like_profile(std::string_view text);

Reading read_profile(LineReader& lines, Detail detail = Detail::records);
Reading read_profile(std::string_view text, Detail detail = Detail::records);

}  // namespace samegrind
