#pragma once

#include <string>

#include "model/finding.h"
#include "report/page.h"

namespace samegrind {

/// Errors first, with what repeats grouped, in about a screen. `results_folder` is what the
/// findings' profiles are relative to; empty if there is none.
void write_findings(const Findings& findings, const std::string& results_folder, Page& page);

}  // namespace samegrind
