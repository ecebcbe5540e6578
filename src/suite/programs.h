#pragma once

#include <optional>
#include <string>

#include "model/suite.h"
#include "suite/keys.h"

namespace samegrind {

/// `program` has what the suite gives every program.
Program read_program(const Yaml::Entry& entry, Program program, Expander& expander);
schema::Type program_type();

/// The value of `discover`, which takes a program's keys too.
Discovery read_discovery(const KeyValue& value, Program defaults);
schema::Type discovery_type();

/// For the keys and values that can also stand elsewhere in a suite.
const SuiteKey<Program>& program_key(std::string_view name);
Variables read_environment(const KeyValue& value);
Levels read_levels(const KeyValue& value);

/// Finds the executable that the command's first word names, seen from `folder`, and rewrites that
/// word to lead there from the program's `cwd`. Returns what is wrong, if anything.
std::optional<std::string> resolve_command(Program& program, const std::string& folder);

}  // namespace samegrind
