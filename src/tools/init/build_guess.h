#pragma once

#include <vector>

#include "base/process/command.h"

namespace samegrind {

/// How the project in the current folder seems to build this file; empty if nothing tells.
std::vector<Strings> guess_build(const std::string& file, CommandRunner& runner);

}  // namespace samegrind
