// The user's build.
#pragma once

#include <string>

#include "against/roots.h"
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
std::optional<BuildFailure> run_build(CommandRunner& runner,
                                      const std::vector<BuildCommand>& commands,
                                      const std::string& folder, const Strings& variables = {});

/// Those of the caller's variables that lead into the checkout, as `NAME=value` for a build in
/// another tree. One that leads to what that tree lacks, such as a compiler's cache, stays as it
/// is.
Strings build_variables_in(const Roots& roots);

}  // namespace samegrind
