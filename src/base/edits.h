#pragma once

#include <string_view>
#include <vector>

#include "base/text.h"

namespace samegrind {

using Lines = std::vector<std::string_view>;

inline Lines lines_in(std::string_view text) {
  Lines lines;
  while (!text.empty()) lines.push_back(take_line(text));
  return lines;
}

struct EditedLine {
  /// ' ', '-' or '+'.
  char mark;
  std::string_view text;
};

/// A shortest way from one text to the other, with removed lines before those that replace them.
std::vector<EditedLine> edits_between(const Lines& a, const Lines& b);

}  // namespace samegrind
