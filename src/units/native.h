#pragma once

#include "model/suite.h"
#include "process/tool.h"

// Programs, run once without the profiler in order to learn something of them.
namespace samegrind {

/// What the program gets under the suite's first setting, given these variables of its own.
Strings first_environment(const Suite& suite, const Variables& variables);

/// Runs these words in the program's own surroundings.
Printed run_natively(const Suite& suite, const Program& program, const Strings& words,
                     CommandRunner& runner, Streams streams = Streams::apart);

/// Its last lines, as a finding's details.
Strings last_words_of(const Printed& answer);

}  // namespace samegrind
