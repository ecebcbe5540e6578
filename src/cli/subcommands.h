#pragma once

#include <vector>

#include "cli/parser.h"

namespace samegrind {

/// In the order of the help.
std::vector<Subcommand> subcommands();

}  // namespace samegrind
