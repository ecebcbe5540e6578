#pragma once

#include <string>

#include "base/byte_source.h"
#include "profile/canonical.h"
#include "profile/profile.h"

namespace samegrind {

/// Writes the canonical form, piece by piece. Names and positions are spelled out, so that
/// each line means the same to every reader and a change to one function touches no other.
void write_profile(const Profile& profile, const CanonicalOrder& order, const ByteSink& write);
std::string canonical_text(const Profile& profile);

}  // namespace samegrind
