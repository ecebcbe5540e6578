#pragma once

#include "base/process/command.h"

// Helper commands whose output is wanted.
namespace samegrind {

/// Joined, all that a command prints is its `output`, in the order of printing.
enum class Streams { apart, joined };

/// The command's own paths for its output do not count.
Printed run_and_read(Command command, CommandRunner& runner, Streams streams = Streams::apart);

/// As `NAME=value`.
Strings callers_variables();

/// Git, CTest and the user's build run with the caller's environment, unlike a profiled program.
/// The first word is looked up on PATH, or counts from `folder`. `more` are further variables, or
/// other values for the caller's.
Printed run_tool(CommandRunner& runner, Strings words, const std::string& folder,
                 const Strings& more = {});

}  // namespace samegrind
