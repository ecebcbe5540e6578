// The user's build.
#pragma once

#include <string>

#include "base/text.h"
#include "process/tool.h"

namespace samegrind {

/// The end of what a tool printed, or its first error, as evidence.
Strings last_words_of_tool(const Printed& printed);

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
/// Names and versions of Debian's packages of headers and static libraries. What a build takes from
/// those shows in no file that its program opens.
Strings development_packages();

}  // namespace samegrind
