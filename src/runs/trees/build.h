// The user's build.
#pragma once

#include <memory>
#include <string>

#include "base/process/tool.h"
#include "base/text.h"
#include "runs/trees/roots.h"
#include "runs/trees/tree.h"

namespace samegrind {

/// Whether it lies in a virtual environment, or in one of conda.
bool is_in_python_environment(const std::string& executable);

/// Throws an input error if it does not build.
///
/// No build tool notices all that has changed since an earlier build. So if there is one, the same
/// sources are built in a fresh tree too, and if that gives other programs, the checkout's are
/// compiled again. That tree is returned if they differ even then.
std::unique_ptr<Tree> build_checkout(const Suite& suite, const std::string& repository,
                                     CommandRunner& runner, Findings& notes);

struct BuildFailure {
  /// "`make` exited with status 2".
  std::string what;
  Strings last_words;
};

/// Builds another tree, by its `own` suite if that says how, since a change may lie in the flags.
/// `borrowed` gets what it had to be given copies of.
std::optional<BuildFailure> build_in(const Roots& roots, const Suite& suite,
                                     const std::optional<Suite>& own, CommandRunner& runner,
                                     Strings& borrowed);

}  // namespace samegrind
