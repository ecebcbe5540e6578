// The checks on a program whose settings lie in several shards.
#pragma once

#include <span>
#include <vector>

#include "runner/golden_gate.h"
#include "runner/shards.h"

namespace samegrind {

/// What one shard has of a program.
struct Portion {
  const StoredShard* shard;
  const ProgramRecord* record;
  std::span<RunResult> runs;
};

/// Throws a machine error if the results of two portions differ, and so does their code, although
/// their toolchains are the same.
void require_one_build(const Program& program, const std::vector<Portion>& portions);

/// Completes `result`, which has its cells. The runs' files are in `results`.
void judge_across_shards(const Plan& plan, size_t program, const std::vector<Portion>& portions,
                         const GoldenGate& gate, const ResultsFolder& results,
                         ProgramResult& result);

}  // namespace samegrind
