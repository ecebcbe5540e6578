// Reports quote source lines, and may be rendered long after the run or on another machine. So the
// lines are taken while the files can still be shown to be those that were measured, and are stored
// with the results. No renderer reads a source file.
#pragma once

#include <optional>

#include "model/report.h"

namespace samegrind {

/// Fills in `report.sources` for the places that the report points at. `merge` has no programs to
/// hold the files against, and goes by what its shards took.
void take_sources(Report& report, const ExpandedSuite& suite = {},
                  const std::optional<MeasuredSources>& of_shards = {});

/// All that these results folders have taken.
MeasuredSources sources_in(const Strings& folders);

}  // namespace samegrind
