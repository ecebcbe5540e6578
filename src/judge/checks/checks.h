// The checks that need no baseline. Each gives findings that still lack their levels.
#pragma once

#include <optional>

#include "engine/symbolizer.h"
#include "model/finding.h"
#include "model/report.h"
#include "model/sample.h"
#include "model/suite.h"
#include "profile/profile.h"
#include "profile/tally.h"

namespace samegrind {

// These hold usable runs against each other.

/// Repeats under one setting have the same canonical content and print the same. There is a finding
/// for the first that runs otherwise, and one for each later repeat that shows a further origin.
Findings check_determinism(const Program& program, const Samples& repeats, const Locator& locate);

/// Repeats with equal content are equal byte for byte.
Findings check_dump_order(const Samples& repeats);

/// Own code costs the same, and the program prints the same, as under the first setting.
///
/// What differs between repeats will differ between settings too, by no fault of the CPU. So the
/// functions and streams that `between_repeats` finds flaky are left to `determinism`; it is null
/// if that check is off.
Findings check_cpu_invariance(const Program& program, const Samples& runs,
                              const Findings* between_repeats, const Locator& locate);

/// For the repeats of one setting that all fail, although `reference` passes on another path.
Findings check_ending(const Program& program, const Sample& reference,
                      std::span<const Sample> repeats, const Locator& locate);

// These look at one setting, or at one profile.

/// A finding if the setting has hwcaps that select nothing new, or if its probe failed.
Findings check_setting(const SettingSummary& summary);

/// One finding for each function that the profile writes in more than one block. Only Callgrind
/// promises one block, so other producers' profiles have none. `locate` adds source lines for the
/// objects that pass `is_own`, and where the profile has none.
Findings check_contiguity(const Profile& profile, const ObjectFilter& is_own = {},
                          const Locator& locate = {});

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
