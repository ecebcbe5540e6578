// The user's build.
#pragma once

#include <string>

#include "base/process/tool.h"
#include "base/text.h"
#include "runs/trees/roots.h"

namespace samegrind {

/// The end of what a tool printed, or its first error, as evidence.
Strings last_words_of_tool(const Printed& printed);

/// Throws an input error if it does not build.
void build_checkout(const Suite& suite, CommandRunner& runner);

struct BuildFailure {
  /// "`make` exited with status 2".
  std::string what;
  Strings last_words;
};

/// Runs those commands of the checkout's suite, or of the tree's own, in another tree.
std::optional<BuildFailure> build_in(const Roots& roots, const Suite& suite,
                                     std::vector<BuildCommand> commands, CommandRunner& runner);

}  // namespace samegrind
