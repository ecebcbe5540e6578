// Which edited lines the measurements have run. The line tables say which have machine code, and
// the samples' breakdowns which ran. Those outlast `keep`, so no profile is read again.
#pragma once

#include <optional>

#include "engine/symbolizer.h"
#include "judge/conclusion.h"
#include "model/baseline.h"

namespace samegrind {

/// By the runs of this shard whose totals have limits. Nothing unless the baseline knows the edits.
std::optional<EditedLines> edited_lines_of(const Plan& plan, JudgedMatrix& judged,
                                           const Baseline& baseline, Symbolizer& symbolizer);

/// Adds what one more shard has found.
void add_shard(const std::optional<EditedLines>& shard, std::optional<EditedLines>& all);

}  // namespace samegrind
