#pragma once

#include "profile/sites.h"

namespace samegrind {

/// Rewrites two profiles so that what is the same has the same name in both, although they come
/// from other machines, folders or builds. Where the names differ, those of `b` prevail. Returns
/// the rule that does the same for their positions.
SiteRule align(Profile& a, Profile& b);

}  // namespace samegrind
