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
#include "matrix/sampling.h"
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
    /// For a base: how the checkout was measured.
    const CellSampling& other_side;
  };

  MatrixProgress(Input input, JudgedMatrix& judged);

  /// `position` counts from the shard's first run. Any thread may call this.
  void add(size_t position, Measurement run);

  // Totals wait if they need further runs, of either side. These are for when all runs are added.

  [[nodiscard]] std::vector<SampledCell*> cells_to_sample();
  /// After that: the cells that a base lacks, or has measured in another way.
  [[nodiscard]] CellSampling missing_in_base() const;
  void judge_waiting();
  [[nodiscard]] bool is_waiting() const { return !waiting_.empty(); }

 private:
  /// Returns whether that completes its cell.
  bool record(size_t position, Measurement run);
  void judge_whole(size_t program, const ProgramRecord* earlier);
  std::vector<SampledCell> cells_to_sample_of(size_t program);
  void add_missing_in_base(size_t program, CellSampling& missing) const;
  void finish(size_t program);
  /// Its golden file, unless there is another baseline.
  [[nodiscard]] std::optional<Baseline> golden_baseline(size_t program) const;
  [[nodiscard]] TotalsVerdict judge_totals(size_t program) const;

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
  /// By program.
  std::map<size_t, std::vector<SampledCell>> waiting_;
};

}  // namespace samegrind
