#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "profile/profile.h"

namespace samegrind {

/// Writes the blocks in their order, piece by piece. Names and positions are spelled out, so that
/// each line means the same to every reader and a change to one function touches no other.
void write_profile(const Profile& profile, const std::function<void(std::string_view)>& write);

std::string text_of(const Profile& profile);

}  // namespace samegrind
