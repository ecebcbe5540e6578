// The costs by line of a results folder's runs. They are small beside the profiles, and stay
// whatever `keep` says, so that any results can explain a later regression. Equal runs share one
// file.

#pragma once

#include <optional>
#include <set>
#include <string>

#include "model/breakdown.h"
#include "model/sample.h"

namespace samegrind {

/// Returns the file's name, which stands for its content.
std::string store_breakdown(const std::string& results, Breakdown breakdown);

/// The files that breakdowns refer to, by their paths from the folder of those.
Strings shared_breakdown_files(const std::string& results);

/// Nothing if there is no such file, or if it is damaged.
std::optional<Breakdown> stored_breakdown(const std::string& results, const std::string& name);
/// Whether the files of all its units are there.
bool has_breakdowns(const Sample& run);

/// Gives another results folder the run's files too.
void bring_breakdowns(const Sample& run, const std::string& results);
void remove_breakdowns_but(const std::string& results, const std::set<std::string>& kept);

}  // namespace samegrind
