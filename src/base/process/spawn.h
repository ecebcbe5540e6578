#pragma once

#include "base/process/command.h"

namespace samegrind {

/// Starts the command as the leader of a new process group. Returns 0, or an `errno`. If there is a
/// `channel`, the child has it as descriptor 3.
int spawn(const Command& command, pid_t& pid, int channel = -1);

}  // namespace samegrind
