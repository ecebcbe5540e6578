#pragma once

#include "model/finding.h"
#include "profile/reader.h"

namespace samegrind {

/// One finding for each way in which the profile breaks the grammar or its own totals.
Findings check_format(const Reading& reading);

/// A combined file that breaks off after its first dump equals that dump's own file in all but its
/// name. So a dump before the program's end is suspect, unless the name gives its number.
Findings check_last_dump(const Profile& profile, std::string_view path);

/// Says that whoever wrote the profile is at fault.
std::string profiler_advice(const Profile& profile);

}  // namespace samegrind
