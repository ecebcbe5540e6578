// A folder of sources: the checkout, or an earlier commit's files. The user's repository is only
// read.
#pragma once

#include <optional>
#include <string>

#include "base/files.h"
#include "base/process/command.h"
#include "base/temporary.h"
#include "runs/trees/roots.h"

namespace samegrind {

/// The full id of the commit. Throws an input error that says why there is none.
std::string resolve_commit(CommandRunner& runner, const std::string& repository,
                           const std::string& ref);

/// The commits that HEAD has and a base lacks.
struct CommitsSince {
  /// Each one's id and message, parents first.
  std::vector<std::pair<std::string, std::string>> messages;
  /// A shallow clone hides some. The list then has only those that are surely not the base's.
  bool is_cut_off = false;
};
CommitsSince commits_since(CommandRunner& runner, const std::string& folder,
                           const std::string& base);

/// Whether it is an object file, an archive, a library or a program.
bool is_compiled(const std::string& path);

/// Empty if a file that git tracks has been edited.
std::string unedited_commit(CommandRunner& runner, const std::string& repository);

class Tree {
 public:
  /// The checkout, as it is.
  explicit Tree(const std::string& root, std::string commit = "")
      : repository_(root), commit_(std::move(commit)), path_(root) {}
  /// A commit, in a folder that is removed at the end. Its path is as long as the repository's
  /// wherever such a folder can be made, since programs hold and handle their paths.
  Tree(CommandRunner& runner, std::string repository, std::string commit);

  /// The same for the checkout's sources as they are, without what a build has left among them.
  Tree(CommandRunner& runner, std::string repository);

  /// A copy of a tree that has been built, such that a build in it has only the edits to make up
  /// for.
  explicit Tree(const Tree* built);

  /// Empty unless its sources are just that commit's.
  [[nodiscard]] const std::string& commit() const { return commit_; }
  [[nodiscard]] const std::string& path() const { return path_; }
  /// From the repository to this tree.
  [[nodiscard]] Roots roots() const { return {repository_, path_}; }
  /// The submodules that it lacks, since they are not checked out.
  [[nodiscard]] const Strings& missing_submodules() const { return missing_submodules_; }

  /// The files that git tracks in it, from its root.
  [[nodiscard]] Strings tracked_files(CommandRunner& runner) const;

  /// The sources that are otherwise in the checkout, or are only on one side.
  [[nodiscard]] Strings edited_files(CommandRunner& runner) const;
  /// Makes a file what it is in the checkout, or gives it this text.
  void take(const std::string& name, const std::optional<std::string>& text = std::nullopt);

 private:
  void check_out(CommandRunner& runner, const std::string& from, const std::string& commit,
                 const std::string& to);
  void aim_link(const std::string& link) const;

  std::string repository_;
  std::string commit_;
  std::string path_;
  std::optional<TemporaryFolder> folder_;
  Strings missing_submodules_;
};

}  // namespace samegrind
