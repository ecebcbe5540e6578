#pragma once

#include "golden/gate.h"
#include "matrix/conclusion.h"

// Golden files of the level `total`. All the units of a program share one, so it is recorded, or
// proposed, once they have all been judged.
namespace samegrind {

/// One gate for each planned program with a golden check. `files_of` is asked once for each file's
/// first program.
GoldenGates golden_gates(const Suite& suite, const std::vector<PlannedProgram>& programs,
                         bool update, const std::function<GoldenFiles(size_t program)>& files_of);

/// What comes of each file is added to the verdict of its first program in this shard.
void judge_total_files(const Plan& plan, const GoldenGates& gates, JudgedMatrix& judged);

}  // namespace samegrind
