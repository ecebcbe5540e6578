#pragma once

#include <optional>
#include <string>

#include "model/suite.h"
#include "suite/expander.h"

namespace samegrind {

/// `defaults` has what the suite gives every program.
Program read_program(const Yaml::Entry& entry, const Program& defaults, Expander& expander);

/// The value of `discover`, which takes a program's keys too.
Discovery read_discovery(const Yaml& value, const Program& defaults, Expander& expander);

/// These values can also stand at the top of a suite.
bool read_inline_markers(const Yaml& value);
Sources read_pins(const Yaml& value);
Variables read_environment(const Yaml& value, Expander& expander);
Strings read_profiler_args(const Yaml& value, Expander& expander);

/// Finds the executable that the command's first word names, seen from `folder`, and rewrites that
/// word to lead there from the program's `cwd`. Returns what is wrong, if anything.
std::optional<std::string> resolve_command(Program& program, const std::string& folder);

}  // namespace samegrind
