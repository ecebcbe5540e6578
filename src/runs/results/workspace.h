#pragma once

#include <optional>
#include <string>

#include "model/finding.h"

namespace samegrind {

/// The user's project, as far as reports may point into it and quote from it.
class Workspace {
 public:
  /// The repository around the current folder; failing that GITHUB_WORKSPACE, or the folder itself.
  Workspace();

  /// From the project's root; nothing for a file that lies outside it or does not exist.
  [[nodiscard]] std::optional<std::string> relative(const std::string& path) const;

  /// The finding's line in the source or else in the golden file, from the project's root.
  [[nodiscard]] std::optional<SourceLine> place_of(const Finding& finding) const;

  [[nodiscard]] const std::string& root() const { return root_; }

 private:
  std::string root_;
};

}  // namespace samegrind
