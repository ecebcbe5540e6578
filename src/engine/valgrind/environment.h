#pragma once

#include <vector>

#include "model/suite.h"

namespace samegrind {

/// What every program gets, unless it has a value of its own. It does without one of them if its
/// variables have the key `unset_key(name)`, which no variable can have.
Variables repeatable_variables();
inline std::string unset_key(const std::string& name) { return name + "="; }

/// The whole environment of a program under each of the settings, as `NAME=value`.
///
/// Nothing comes from the caller's. All the lists have the same number of variables and of bytes,
/// because the loader's work and the addresses on the stack follow both.
std::vector<Strings> environments(const Variables& program_env,
                                  const std::vector<Setting>& settings);

}  // namespace samegrind
