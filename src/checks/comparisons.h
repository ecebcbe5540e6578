// The checks that hold runs against each other.
#pragma once

#include "checks/evidence.h"
#include "model/finding.h"
#include "model/suite.h"

namespace samegrind {

/// Repeats under one setting have the same canonical content and print the same.
Findings check_determinism(const Program& program, const Observations& repeats,
                           const Evidence& evidence);

/// Repeats with equal content are equal byte for byte.
Findings check_dump_order(const Observations& repeats);

/// Own code costs the same, and the program prints the same, as under the first setting.
///
/// A program that differs between repeats will differ between settings too, by no fault of the CPU.
/// With `excuse_flakes`, whatever is unstable in that way is left to `determinism`.
Findings check_cpu_invariance(const Program& program, const std::vector<Observations>& settings,
                              bool excuse_flakes, const Evidence& evidence);

}  // namespace samegrind
