// Pinned runs all draw the same name for a temporary file. One that finds the name taken would draw
// another, and so cost more whenever runs overlap. It waits for the name instead.
#pragma once

#include "engine/tracer/call.h"
#include "engine/tracer/steering.h"

namespace samegrind::tracer {

void add_temporary_name_rules(const Steering& steering, Rules& rules);

}  // namespace samegrind::tracer
