#pragma once

#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>

#include "checks/evidence.h"
#include "model/run_result.h"
#include "runner/collect.h"
#include "runner/identity.h"
#include "runner/plan.h"
#include "runner/symbolizer.h"

namespace samegrind {

/// What every stage of one `run` shares.
struct Workshop {
  const Plan& plan;
  const Profiler& profiler;
  const ResultsFolder& results;
  Symbolizer& symbolizer;
  /// Null where runs are not to be taken over later.
  RunIdentity* identity = nullptr;
};

/// One ended run on its way through the graph. The three steps come in this order.
class RunAnalysis {
 public:
  RunAnalysis(const Workshop& workshop, size_t index, const Ending& ending);
  RunAnalysis(const RunAnalysis&) = delete;
  RunAnalysis& operator=(const RunAnalysis&) = delete;

  /// Reads the files, and judges `run` and `format`.
  void parse();
  /// Tells own code from the rest, asks DWARF about it, and judges `attribution`.
  void symbolize();
  RunResult check();

 private:
  void add(Findings findings, const std::string& profile);

  void judge();
  void observe();
  void store_files();
  [[nodiscard]] GoldenPart golden_part() const;

  const Workshop& workshop_;
  PlannedRun run_;
  const PlannedProgram& planned_;
  std::string folder_;
  Ending ending_;
  /// The profiles in its folder, as they were collected.
  Strings names_;

  RunResult result_;
  Observation seen_;
  bool usable_ = false;
  std::vector<Profile> profiles_;

  ObjectFilter is_own_;
  Tally tally_;
  Tally own_;
  Sources sources_;
};

}  // namespace samegrind
