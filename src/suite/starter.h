#pragma once

#include <string>

#include "base/text.h"

namespace samegrind {

/// The text of a suite that profiles this command, for a file in the current folder.
std::string starter_suite(const Strings& command, const std::string& level = "shape");

}  // namespace samegrind
