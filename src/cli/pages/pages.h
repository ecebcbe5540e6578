// What is said of each command in the manual page and in the completions. It comes from the
// declarations that parse the command line, so it cannot fall behind them.
#pragma once

#include <string>

#include "cli/parser.h"

namespace samegrind {

std::string manual_section(const Subcommand& command);

/// An arm of a `case` statement in samegrind.bash or samegrind.zsh.
std::string bash_arm(const Subcommand& command);
std::string zsh_arm(const Subcommand& command);

}  // namespace samegrind
