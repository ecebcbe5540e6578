// Makes Callgrind write its counts at the two moments when it would get them wrong by itself.
#pragma once

#include "engine/tracer/task.h"

namespace samegrind::tracer {

/// A forked child begins with a copy of the counts of all its parent's threads. They are written
/// under a trigger that marks them as not its own. The child must be at its first stop.
void dump_inherited_counts(const Task& child);

/// Callgrind writes nothing at `exec`, and the next program empties its file. So the counts are
/// written, and the file gets another name. The task must be stopped at that call, and will make it
/// again.
void dump_before_exec(const Task& task);

}  // namespace samegrind::tracer
