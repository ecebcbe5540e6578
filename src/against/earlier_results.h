#pragma once

#include <string>

#include "model/baseline.h"
#include "model/results.h"
#include "model/suite.h"

namespace samegrind {

/// The runs of finished results, as a baseline.
Baseline baseline_of(Results results, Baseline::Kind kind, std::string name);

/// For `--baseline`. Throws an input error if the folder cannot serve as one. The first release
/// stored no costs by line, so those are made from its profiles, into `scratch`.
Baseline baseline_in_folder(const std::string& folder, const Suite& suite,
                            const std::string& scratch);

/// Stands for its totals.
std::string identity_of(const Baseline& baseline);

}  // namespace samegrind
