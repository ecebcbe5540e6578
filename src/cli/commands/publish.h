#pragma once

#include <string>

#include "cli/commands/common.h"
#include "tools/history/trend_types.h"

namespace samegrind {

/// The formats of `run`, `check`, `merge` and `report`.
Strings report_formats();

/// Throws for a `--report` that is wrong, so that it can be known before any work is done.
/// `taken` are the files that the command reads or writes otherwise.
void require_writable_reports(const CommonOptions& options, const Strings& taken);

/// Prints the report in the chosen format, writes the files of `--report`, and under GitHub Actions
/// adds annotations and a step summary. Gives the exit status that goes with it.
ExitStatus publish(const Report& report, const CommonOptions& options,
                   const std::string& results_folder, const std::string& suite,
                   const Trends* trends = nullptr);

}  // namespace samegrind
