// An earlier commit's files, in a folder of their own. The user's repository is only read.
#pragma once

#include <string>

#include "against/roots.h"
#include "base/files.h"
#include "base/temporary.h"
#include "process/command.h"

namespace samegrind {

/// The full id of the commit. Throws an input error that says why there is none.
std::string resolve_commit(CommandRunner& runner, const std::string& repository,
                           const std::string& ref);

/// Its path is as long as the repository's wherever such a folder can be made, since programs hold
/// and handle their paths. It is removed at the end.
class BaseTree {
 public:
  BaseTree(CommandRunner& runner, std::string repository, const std::string& commit);

  [[nodiscard]] const std::string& path() const { return path_; }
  /// From the repository to this tree.
  [[nodiscard]] Roots roots() const { return {repository_, path_}; }
  /// The submodules that it lacks, since they are not checked out.
  [[nodiscard]] const Strings& missing_submodules() const { return missing_submodules_; }

 private:
  void check_out(const std::string& from, const std::string& commit, const std::string& to);
  void aim_link(const std::string& link) const;

  CommandRunner& runner_;
  std::string repository_;
  std::string path_;
  TemporaryFolder folder_;
  Strings missing_submodules_;
};

}  // namespace samegrind
