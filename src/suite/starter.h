#pragma once

#include <string>

#include "base/text.h"

namespace samegrind {

/// The text of a suite that profiles this command, for a file in the current folder. `own` are the
/// paths of the project's libraries.
std::string starter_suite(const Strings& command, const std::string& level = "shape",
                          const Strings& own = {});

}  // namespace samegrind
