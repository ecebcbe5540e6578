#pragma once

#include "model/finding.h"
#include "profile/tally.h"

namespace samegrind {

/// One finding for each function that the profile writes in more than one block. Only Callgrind
/// promises one block, so other producers' profiles have none. `locate` adds source lines for the
/// objects that pass `is_own`, and where the profile has none.
Findings check_contiguity(const Profile& profile, const ObjectFilter& is_own = {},
                          const Locator& locate = {});

}  // namespace samegrind
