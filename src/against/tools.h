// Git and the user's build, which run with the caller's environment, unlike a profiled program.
#pragma once

#include <string>

#include "base/text.h"
#include "process/command.h"

namespace samegrind {

struct ToolResult {
  Ending ending;
  std::string output;
  std::string errors;

  [[nodiscard]] bool succeeded() const { return ending.exited_with(0); }
  /// The end of what it printed, as evidence.
  [[nodiscard]] Strings last_words() const;
};

/// The first word is looked up on PATH, or counts from `folder`. `more` are further variables.
ToolResult run_tool(CommandRunner& runner, Strings words, const std::string& folder,
                    const Strings& more = {});

struct BuildFailure {
  /// "`make` exited with status 2".
  std::string what;
  Strings last_words;
};

/// Runs the commands in turn, up to the first that fails.
std::optional<BuildFailure> run_build(CommandRunner& runner, const std::vector<Strings>& commands,
                                      const std::string& folder);

/// The caller's variables that are known to change what a build makes, as `NAME=value`.
Strings build_variables();

}  // namespace samegrind
