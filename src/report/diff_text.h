#pragma once

#include <string>

#include "judge/difference/profiles.h"

namespace samegrind {

/// Without `all`, it stays within a screen.
std::string text_of(const ProfileDiff& diff, bool all, bool colour);

}  // namespace samegrind
