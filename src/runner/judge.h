// The checks that span runs, each at the moment when its runs are complete. They touch neither the
// program nor its machine, so `merge` can do them too.
#pragma once

#include <set>
#include <span>

#include "checks/evidence.h"
#include "runner/golden_gate.h"

namespace samegrind {

using Runs = std::vector<const RunResult*>;

/// Those that can be compared.
Runs usable_runs(std::span<const RunResult> runs);

/// Of the repeats of one program under one setting. The findings have their levels.
Findings judge_cell(const PlannedProgram& planned, const Runs& repeats, const Evidence& evidence);

/// Between the settings of one program. The findings have their levels.
Findings compare_settings(const PlannedProgram& planned, const Runs& runs,
                          const Evidence& evidence);

/// What was not judged, so that a pass claims no more than it shows.
Strings limits_of(const PlannedProgram& planned, const Runs& runs);

/// All that was found before the golden check.
Findings findings_so_far(std::span<const RunResult> runs, const ProgramResult& result);

/// A misattributed address is so in every run that reaches it, which is worth saying once.
class FirstMentions {
 public:
  /// Drops what a run with a lower index has said.
  void filter(size_t index, Findings& findings);

 private:
  std::map<std::pair<std::string, std::vector<uint64_t>>, size_t> said_;
};

/// The same for all of a program's runs.
void keep_first_mentions(std::span<RunResult> runs);

}  // namespace samegrind
