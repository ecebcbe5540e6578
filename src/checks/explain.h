// Turns "these two runs differ" into where and how.
#pragma once

#include "checks/evidence.h"
#include "model/finding.h"

namespace samegrind {

/// A finding with its details, and with the function and line that are the likely origin.
Finding explain_profiles(const Observation& a, const Observation& b, Scope scope,
                         const Evidence& evidence);

/// The first line in which the two printed differently.
Strings explain_printed(const Observation& a, const Observation& b, Stream stream,
                        const Evidence& evidence);
Strings first_difference(const std::string& first, const std::string& second);

}  // namespace samegrind
