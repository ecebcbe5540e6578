// Reports quote source lines, and may be rendered long after the run or on another machine. So the
// lines are taken while the files can still be shown to be those that were measured, and are stored
// with the results. No renderer reads a source file.
#pragma once

#include <optional>
#include <string>

#include "model/finding.h"
#include "model/report.h"

namespace samegrind {

/// Fills in `report.sources` for the places that the report points at. `merge` has no programs to
/// hold the files against, and goes by what its shards took.
void take_sources(Report& report, const ExpandedSuite& suite = {},
                  const std::optional<MeasuredSources>& of_shards = {});

/// All that these results folders have taken.
MeasuredSources sources_in(const Strings& folders);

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
