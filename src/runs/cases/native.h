#pragma once

#include "base/process/tool.h"
#include "model/suite.h"

// Programs, run once without the profiler in order to learn something of them.
namespace samegrind {

/// What the program gets under the suite's first setting, given these variables of its own.
Strings first_environment(const Suite& suite, const Variables& variables);

/// These words, in the program's own surroundings.
Command native_command(const Suite& suite, const Program& program, const Strings& words);

/// Its last lines, as a finding's details.
Strings last_words_of(const Printed& answer);

}  // namespace samegrind
