#pragma once

#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>

#include "checks/observation.h"
#include "model/report.h"
#include "runner/collect.h"
#include "runner/plan.h"
#include "runner/symbolizer.h"

namespace samegrind {

/// What every stage of one `run` shares.
struct Workshop {
  const Plan& plan;
  const Profiler& profiler;
  const ResultsFolder& results;
  Symbolizer& symbolizer;
};

/// What one run has to say to the golden file.
struct GoldenPart {
  Snapshot snapshot;
  std::map<std::string, SourceLine> declarations;
  std::set<std::string> compilers;
  /// All that ran, own or not.
  std::set<std::string> objects;
  std::set<std::string> unrecorded;
  /// Whether own code asks what the processor can do, so that its costs may follow the machine.
  bool asks_cpu = false;
  bool operator==(const GoldenPart&) const = default;
};

/// What is kept of a run once its profiles are dropped.
struct RunResult {
  RunSummary summary;
  /// With their levels.
  Findings findings;
  /// Missing if the run failed, and so is not compared with others.
  std::optional<Observation> observation;
  std::shared_ptr<const GoldenPart> golden;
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

  void observe();
  [[nodiscard]] GoldenPart golden_part() const;

  const Workshop& workshop_;
  PlannedRun run_;
  const PlannedProgram& planned_;
  std::string folder_;
  Ending ending_;

  RunResult result_;
  Observation seen_;
  bool usable_ = false;
  std::vector<Profile> profiles_;
  std::set<std::string> objects_;
  ObjectFilter is_own_;
  Tally tally_;
  Tally own_;
  Sources sources_;
};

}  // namespace samegrind
