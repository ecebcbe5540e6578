#pragma once

#include <optional>

#include "engine/symbolizer.h"
#include "model/finding.h"
#include "model/sample.h"
#include "profile/profile.h"

namespace samegrind {

/// The function, file, line and `cfni=` name of each address agree with ELF and DWARF. There is one
/// finding for each function and kind of disagreement, or one for an object that is missing or has
/// been rebuilt. The profile needs its records; `written` is its modification time, if that is
/// known.
Findings check_attribution(const Profile& profile, std::optional<int64_t> written,
                           const OwnCode& own, bool markers_required, Symbolizer& symbolizer);

/// A misattributed address is so in every run that reaches it, which is worth saying once for a
/// program. A waived mention does not stand for one that is not.
void drop_repeated_attribution(Findings& findings);

}  // namespace samegrind
