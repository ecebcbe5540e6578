// The text of a golden file; docs/reference/goldens.md describes it.
#pragma once

#include <string>
#include <string_view>

#include "judge/golden/golden.h"

namespace samegrind {

std::string golden_text(const Golden& golden);

/// Throws an input error with the path and line.
Golden parse_golden(std::string_view text, const std::string& path);

/// The text with the first side of each merge conflict.
std::string without_conflicts(std::string_view text);

/// Whether a later samegrind wrote it. Such a file is never overwritten.
bool is_from_later_version(std::string_view text);

}  // namespace samegrind
