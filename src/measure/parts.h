// Which parts of a run's profiles are the work that is judged.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "profile/profile.h"

namespace samegrind {

/// What a forked child has of its parent's counts; see valgrind/fork/fork.c.
void drop_inherited_parts(Profile& profile);

}  // namespace samegrind
