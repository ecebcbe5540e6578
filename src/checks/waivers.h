#pragma once

#include <string>

#include "model/report.h"
#include "model/suite.h"

namespace samegrind {

/// Marks the findings that the suite waives, unless the policy is strict, and adds one for each
/// waiver that has expired or matches nothing. `today` is YYYY-MM-DD. The policy has two
/// sources: the command line, and the suite.
void apply_waivers(const Suite& suite, const Policy& policy, const std::string& today,
                   Report& report);

}  // namespace samegrind
