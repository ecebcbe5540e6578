// Two runs compared piece by piece and without their profiles, so that a hunt can set aside the
// pieces that are noise.
#pragma once

#include <cstdint>
#include <set>
#include <utility>
#include <vector>

#include "model/sameness.h"
#include "profile/tally.h"

namespace samegrind {

/// Stands for one function, for a stream that the program printed, or for how it ended.
using Aspect = uint64_t;
using Aspects = std::set<Aspect>;
constexpr Aspect ending_aspect = 0;
/// For all that libraries cost.
constexpr Aspect libraries_aspect = 3;
Aspect aspect_of(Stream stream);
Aspect aspect_of(const FunctionKey& function);

/// A digest for each aspect of one run, sorted.
using AspectDigests = std::vector<std::pair<Aspect, uint64_t>>;

/// The functions that pass `counts` need their sites in the tally.
AspectDigests aspect_digests_of(const Sample& run, const Tally& tally,
                                const FunctionFilter& counts);

Aspects differing_aspects(const AspectDigests& a, const AspectDigests& b, const Aspects& ignored);

}  // namespace samegrind
