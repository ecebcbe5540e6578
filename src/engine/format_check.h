#pragma once

#include <string_view>

#include "model/finding.h"
#include "profile/reader.h"

namespace samegrind {

/// One finding for each way in which the profile breaks the grammar or its own totals.
Findings check_format(const Reading& reading);

/// A warning for a `doubt_about_end`.
Findings check_end(const Reading& reading, std::string_view path);

/// Says that whoever wrote the profile is at fault.
std::string profiler_advice(const Profile& profile);

}  // namespace samegrind
