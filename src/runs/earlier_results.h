#pragma once

#include <string>

#include "model/baseline.h"
#include "model/report.h"
#include "model/suite.h"

namespace samegrind {

/// That a case, or a whole program, has no totals in the baseline of that name, with the evidence.
Finding failure_in_baseline(const std::string& name, const CaseId& id, const Finding& cause);

/// For `--baseline`. Throws an input error if the folder cannot serve as one. The first release
/// stored no costs by line, so those are made from its profiles, into `scratch`.
Baseline baseline_in_folder(const std::string& folder, const Suite& suite,
                            const std::string& scratch);

/// Stands for its totals.
std::string identity_of(const Baseline& baseline);

}  // namespace samegrind
