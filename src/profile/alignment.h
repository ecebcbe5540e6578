#pragma once

#include <profile/sites.h>

#include "profile/profile.h"

namespace samegrind {

/// Rewrites two profiles so that what is the same has the same name in both, although they come
/// from other machines, folders or builds. Where the names differ, those of `b` prevail. Returns
/// the rule that does the same for their positions.
SiteRule align(Profile& a, Profile& b);

/// Without what a build makes up anew: Rust's hashes, `.llvm.N` and their like.
std::string without_build_marks(std::string_view name);

}  // namespace samegrind
