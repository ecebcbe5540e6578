#pragma once

#include <string_view>

#include "base/digest.h"
#include "profile/profile.h"

namespace samegrind {

/// The same content in the one order that depends on nothing else: names sorted, one block a
/// function, records sorted and summed by place. Parts keep their order. Sets `overflow` if a sum
/// does not fit.
Profile canonical(const Profile& profile, bool* overflow = nullptr);

/// No viewer reads a `bb` column. Without `instr` it takes that one's place.
void drop_basic_blocks(Profile& profile);

/// Makes one part of all dumps and threads. Returns false, and leaves the profile as it is, if
/// their columns differ.
bool merge_parts(Profile& profile);

/// Equal for profiles with equal canonical content. Headers and time events do not count.
Digest content_digest(const Profile& profile);

/// Equal for profiles that are equal byte for byte, but for `pid:`, `thread:` and `desc:`, which
/// may hold ids. Time events make bytes useless, so with them only the order of the blocks counts.
Digest layout_digest(std::string_view text, const Profile& profile);

}  // namespace samegrind
