#pragma once

#include <atomic>
#include <functional>
#include <set>
#include <string_view>
#include <vector>

#include "engine/executor.h"
#include "model/progress.h"
#include "runs/cost_recorder.h"
#include "runs/durations.h"
#include "runs/store.h"

namespace samegrind {

/// What a command tells its user while it works. Only `progress` is called from several threads at
/// once.
struct Listener {
  using Hear = std::function<void(std::string_view)>;
  ShowProgress progress = [](const Progress&) {};
  /// What is worth a line of its own.
  Hear remark = [](std::string_view) {};
  /// Why each job is run and not reused. Null unless the user asks.
  Hear explanation;
};

using CaseFilter = std::function<bool(const Case&)>;

/// For a command that has only so much time.
struct RunBounds {
  std::chrono::milliseconds longest = std::chrono::milliseconds::max();
  /// It is asked once for each case, as its first run is due. One that it refuses is skipped.
  CaseFilter is_wanted;
};

/// Gives the samples of one tree's plan: from the store where it can, and otherwise from the
/// executor. It can be asked again, also after a verdict.
class Measurer {
 public:
  /// The checks of a repeat, while its profiles are in memory.
  using Inspect = std::function<void(const PlannedCase&, const RunFiles&, Sample&)>;
  /// Called once for each run, by its index, from any thread.
  using Take = std::function<void(size_t index, Sample sample)>;

  /// Without `inspect`, a run is only held to `run` and `format`, as further runs always are.
  Measurer(const Plan& plan, const Profiler& profiler, Store& store, Executor& executor,
           Listener listener, Inspect inspect = nullptr, RunBounds bounds = {});

  /// Returns false after an interrupt.
  bool measure(const std::vector<PlannedRun>& runs, const Take& take);
  /// Cleans up the last fixture, and saves what later commands can use. Returns false if the cache
  /// cannot be written.
  bool finish();

  [[nodiscard]] const Plan& plan() const { return plan_; }
  [[nodiscard]] bool has_tracer() const { return !profiler_.tracer.empty(); }

 private:
  void put_in_order(const std::vector<PlannedRun>& runs, std::vector<size_t>& order) const;
  bool warm_up(const std::vector<PlannedRun>& runs, const std::vector<size_t>& order);
  void complete(const PlannedRun& planned, const RunFiles& files, Sample& sample);

  const Plan& plan_;
  const Profiler& profiler_;
  Store& store_;
  Executor& executor_;
  Listener listener_;
  Inspect inspect_;
  RunBounds bounds_;
  /// Its answers, by case.
  std::map<size_t, bool> wanted_;
  CostRecorder costs_;
  Durations durations_;
  std::set<size_t> warmed_up_;
  std::atomic<size_t> failures_ = 0;
};

}  // namespace samegrind
