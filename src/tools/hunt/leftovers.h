// The source `file-state`: what one run leaves for the next. Nothing here removes or changes a
// file.
#pragma once

#include <vector>

#include "tools/hunt/trials.h"

namespace samegrind {

/// Files or folders that a run may have left, and that later runs look at.
struct Leftover {
  /// To hide from a run, which then finds the world as the first one did.
  Strings paths;
  /// For people.
  Strings files;
  /// No run of this hunt was seen to make it, so it may just as well be an input.
  bool is_guess = false;
};

/// `as_is` are the plain runs, of which the first ran alone. The first two watched their files.
std::vector<Leftover> leftovers_of(const Program& program, const Trials& as_is);

/// The files that each run both reads and writes to, for people.
Strings files_rewritten_by(const Trials& as_is);

}  // namespace samegrind
