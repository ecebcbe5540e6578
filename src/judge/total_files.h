#pragma once

#include "judge/conclusion.h"
#include "judge/golden/golden_judge.h"

// Golden files of the level `total`. All the cases of a program share one, so it is recorded, or
// proposed, once they have all been judged.
namespace samegrind {

/// One judge for each planned case with a golden check. `files_of` is asked once for each file's
/// first case.
GoldenJudges golden_judges(const ExpandedSuite& suite, const std::vector<PlannedCase>& cases,
                           bool update, const std::function<GoldenFiles(size_t subject)>& files_of);

/// What comes of each file is added to the verdict of its first case in this shard.
void judge_total_files(const Plan& plan, const GoldenJudges& goldens, JudgedMatrix& judged);

}  // namespace samegrind
