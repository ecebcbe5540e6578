// The last file that `run` and `merge` write: the manifest, and all that `report` needs. Unlike
// report.json it is read back, so it loses nothing.
#pragma once

#include <string>

#include "model/report.h"
#include "runs/results/journal.h"

namespace samegrind {

void write_summary(const std::string& path, const Manifest& manifest, const Results& results);

/// Both throw a machine error for a damaged file.
Manifest read_manifest(const std::string& path);
/// Of a folder that `run` or `merge` has finished with, with each run's `root`. The errors name it.
Results results_in(const std::string& folder);
Results read_results(const std::string& path);

}  // namespace samegrind
