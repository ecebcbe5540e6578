#pragma once

#include <optional>
#include <string>
#include <vector>

#include "runner/analysis.h"
#include "store/golden_folder.h"
#include "valgrind/probe.h"

namespace samegrind {

/// What was found of one program as a whole.
struct ProgramResult {
  /// With their levels.
  Findings findings;
  Strings notices;
  /// The golden file that `--update` changed.
  std::string updated;
  /// What `--update` would change, if it was not given.
  std::string patch;
};

/// Holds programs against their golden files, or records those.
class GoldenGate {
 public:
  /// Reads the files at once, so that a damaged one stops the command before anything runs.
  GoldenGate(const Suite& suite, const std::vector<PlannedProgram>& programs, bool update);

  /// `runs` are the program's usable runs in the plan's order; `earlier` is all that the other
  /// checks found in it. Any thread may call this.
  void judge(const Workshop& workshop, size_t program, const std::vector<const RunResult*>& runs,
             const Findings& earlier, ProgramResult& result) const;

  [[nodiscard]] bool needs_cpu() const { return needs_cpu_; }
  void set_cpu(const Probe& cpu) { cpu_ = cpu; }

  [[nodiscard]] const Strings& orphans() const { return orphans_; }

 private:
  std::optional<GoldenFolder> folder_;
  /// By planned program.
  std::vector<std::vector<Golden>> goldens_;
  Strings orphans_;
  bool update_;
  bool needs_cpu_ = false;
  Probe cpu_;
};

}  // namespace samegrind
