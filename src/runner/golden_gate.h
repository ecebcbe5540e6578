#pragma once

#include <string>
#include <vector>

#include "model/run_result.h"
#include "runner/plan.h"

namespace samegrind {

/// Holds programs against their golden files, or records those.
class GoldenGate {
 public:
  /// `files` go by planned program. They are parsed at once, so that a damaged one stops the
  /// command before anything runs.
  GoldenGate(const std::vector<PlannedProgram>& programs, std::vector<GoldenFiles> files,
             bool update);

  /// `runs` are the program's usable runs in the plan's order; `earlier` is all that the other
  /// checks found in it. It reads `result.facts`. Any thread may call this.
  void judge(const Plan& plan, size_t program, const std::vector<const RunResult*>& runs,
             const Findings& earlier, ProgramResult& result) const;

  [[nodiscard]] bool needs_cpu() const { return needs_cpu_; }
  [[nodiscard]] const std::vector<GoldenFiles>& files() const { return files_; }

 private:
  std::vector<GoldenFiles> files_;
  std::vector<std::vector<Golden>> goldens_;
  bool update_;
  bool needs_cpu_ = false;
};

/// The gate for the suite's golden folder. `orphans` gets the files that no program uses.
GoldenGate read_goldens(const Suite& suite, const Selection& selection, Strings& orphans);

}  // namespace samegrind
