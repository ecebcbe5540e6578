// The checks that span runs, each at the moment when its runs are complete.
#pragma once

#include <span>

#include "runner/golden_gate.h"

namespace samegrind {

/// It refers to the workshop.
Evidence evidence_of(const Workshop& workshop);

/// Of the repeats of one program under one setting. The findings have their levels.
Findings judge_cell(const Workshop& workshop, size_t program, std::span<const RunResult> repeats);

/// Of all the runs of one program, and of what `judge_cell` found in each of its cells.
ProgramResult judge_program(const Workshop& workshop, const GoldenGate& gate, size_t program,
                            std::span<const RunResult> runs, std::span<const Findings> cells);

}  // namespace samegrind
