#pragma once

#include <atomic>
#include <functional>
#include <map>
#include <mutex>
#include <string>
#include <vector>

#include "matrix/conclusion.h"
#include "matrix/judge.h"
#include "matrix/retention.h"
#include "measure/symbolizer.h"
#include "model/baseline.h"
#include "valgrind/probe.h"

namespace samegrind {

/// Takes the measurements of a plan's shard in any order, and judges each cell and each program as
/// soon as its runs are complete, so that judging overlaps profiling and `keep` can clear the disk.
class MatrixProgress {
 public:
  struct Input {
    const Plan& plan;
    const GoldenGates& gates;
    const Profiler& profiler;
    /// The baseline's probe, if a golden file needs it.
    const Probe* cpu;
    Symbolizer& symbolizer;
    const ResultsFolder& results;
    Journal& journal;
    /// Of an earlier attempt, by name. Their comparisons stand.
    const std::map<std::string, ProgramRecord>& earlier_verdicts;
    /// Called after each run, from any thread but never from two at once.
    std::function<void(size_t finished, const Measurement& run)> observe;
    /// From `--against` or `--baseline`. It beats golden files.
    const Baseline& baseline;
  };

  MatrixProgress(Input input, JudgedMatrix& judged);

  /// `position` counts from the shard's first run. Any thread may call this.
  void add(size_t position, Measurement run);

 private:
  /// Returns whether that completes its cell.
  bool record(size_t position, Measurement run);
  void judge_whole(size_t program, const ProgramRecord* earlier);
  [[nodiscard]] TotalsVerdict judge_totals(size_t program, const Portion& here) const;

  struct CellProgress {
    size_t finished = 0;
    Duplicates duplicates;
  };

  const Input in_;
  JudgedMatrix& judged_;
  std::mutex mutex_;
  size_t finished_ = 0;
  std::vector<CellProgress> cells_;
  std::vector<std::atomic<size_t>> judged_cells_;
};

}  // namespace samegrind
