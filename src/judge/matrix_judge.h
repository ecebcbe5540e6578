#pragma once

#include <atomic>
#include <functional>
#include <map>
#include <mutex>
#include <string>
#include <vector>

#include "engine/symbolizer.h"
#include "engine/valgrind/probe.h"
#include "judge/case_judge.h"
#include "judge/conclusion.h"
#include "model/baseline.h"
#include "runs/retention.h"
#include "runs/sampling.h"

namespace samegrind {

/// Takes the samples of a plan's shard in any order, and judges each cell and each case as
/// soon as its runs are complete, so that judging overlaps profiling and `keep` can clear the disk.
class MatrixJudge {
 public:
  struct Input {
    const Plan& plan;
    const GoldenJudges& goldens;
    const Profiler& profiler;
    /// The baseline's probe, if a golden file needs it.
    const Probe* cpu;
    Symbolizer& symbolizer;
    Store& store;
    /// From `--against` or `--baseline`. It beats golden files.
    const Baseline& baseline;
  };

  MatrixJudge(Input input, JudgedMatrix& judged);

  /// Any thread may call this.
  void add(const PlannedRun& planned, Sample run);

  // Totals wait if they need further runs, of either side. These are for when all runs are added.

  [[nodiscard]] std::vector<SampledCell*> waiting_cells();
  /// Once those have their totals.
  void judge_waiting();

 private:
  /// Returns whether that completes its cell.
  bool record(const PlannedRun& planned, Sample run);
  void judge_whole(size_t subject, const CaseVerdict* earlier);
  std::vector<SampledCell> cells_to_sample(size_t subject);
  void finish(size_t subject, const std::vector<SampledCell>& cells);
  /// Whether a case that has grown over its base would fail against its golden file as well.
  bool outgrows_golden(size_t subject);
  /// Its golden file, unless there is another baseline.
  [[nodiscard]] std::optional<Baseline> golden_baseline(size_t subject) const;

  struct CellProgress {
    size_t finished = 0;
    Duplicates duplicates;
  };

  const Input in_;
  JudgedMatrix& judged_;
  std::mutex mutex_;
  /// Those that are under way, by their places in the shard.
  std::map<size_t, CellProgress> cells_;
  std::vector<std::atomic<size_t>> judged_cells_;
  /// By case.
  std::map<size_t, std::vector<SampledCell>> waiting_;
};

}  // namespace samegrind
