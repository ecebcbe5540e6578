// The checks that hold usable runs against each other.
#pragma once

#include "model/finding.h"
#include "model/sample.h"
#include "model/suite.h"

namespace samegrind {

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

}  // namespace samegrind
