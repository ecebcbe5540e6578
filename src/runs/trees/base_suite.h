#pragma once

#include <optional>

#include "runs/plan.h"
#include "runs/trees/tree.h"

namespace samegrind {

class Executor;

/// The present suite, with its programs where the base has built them.
struct BaseSuite {
  /// It lacks the cases that are new, and those that the plan's shard does not run.
  ExpandedSuite suite;
  /// All the programs that the base has, with the tests or regions of those that are in `suite`.
  std::map<std::string, Strings> listed;
  /// Why some of its programs cannot be measured, by `Case::key`.
  std::map<std::string, Finding> problems;
  /// The files and folders of the checkout that the programs name and the base does not have, such
  /// as data that is not committed. Its tree has copies of them.
  Strings borrowed;
};

/// `own_suite` is the base's version of the suite file, if it has one, as read after its build.
/// With `all`, the cases that the checkout no longer has or runs are in it too, as far as that
/// selection chooses them.
BaseSuite base_suite_of(const Plan& plan, const Tree& tree, const std::optional<Suite>& own_suite,
                        const std::string& profiler, const Selection* all, Executor& executor);

}  // namespace samegrind
