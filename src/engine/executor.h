#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "base/process/supervisor.h"
#include "engine/collect.h"
#include "engine/symbolizer.h"

namespace samegrind {

/// Jobs that one call of the executor is to make.
struct JobBatch {
  size_t size = 0;
  /// Called for each index in turn, shortly before that run starts. Nothing passes the run over.
  std::function<std::optional<Job>(size_t index)> describe;
  /// Called with each sample of each job, on any worker, and for several jobs at once.
  std::function<void(size_t index, Sample sample, const RunFiles& files)> use;
  /// Keeps runs from overlapping, or from waiting for their turn with a time-out already set.
  size_t most_at_once = SIZE_MAX;
};

/// Starts every process of every command, and turns jobs into samples, in one oneTBB graph. A
/// test overrides `start`, and so needs neither Valgrind nor a program.
class Executor : public CommandRunner {
 public:
  explicit Executor(unsigned jobs, const Cache& cache = {})
      : jobs_(jobs), cache_(cache), symbolizer_(cache), debug_files_(cache) {}

  /// Returns false if an interrupt kept runs from finishing. The first exception of a callback ends
  /// all runs, and is thrown again here.
  bool measure(const JobBatch& batch);
  std::vector<Ending> run_all(const std::vector<Command>& commands) final;

  /// Is told how each step of a set-up ended, by its index. False leaves the other steps out.
  using StepCheck = std::function<bool(size_t step, const Printed& printed)>;
  /// Cleans up the present fixture and sets up this one, which may be null. The
  /// two above do that for each command as it needs. Nothing else may be running.
  void switch_fixture(std::shared_ptr<const Fixture> next, const StepCheck& check = {});
  /// Ends the starts that are held for forks. A later job gets a new one.
  virtual void end_held_starts() {}

  [[nodiscard]] unsigned jobs() const { return jobs_; }
  /// One for the whole command, so that a binary is indexed once.
  Symbolizer& symbolizer() { return symbolizer_; }
  [[nodiscard]] const Cache& cache() const { return cache_; }
  /// The debug files that the profiler is given for such a run.
  std::vector<ServedFile> served_for(const Job& run);

 protected:
  /// Calls `done` exactly once, on any thread. `run` is null for a helper command.
  virtual void start(const Command& command, const Job* run, Supervisor::Done done) = 0;
  /// Ends all commands, present and future, as `cancelled`.
  virtual void cancel() = 0;

 private:
  struct Task;
  class Graph;

  unsigned jobs_;
  Cache cache_;
  Symbolizer symbolizer_;
  LibraryDebugFiles debug_files_;
  std::shared_ptr<const Fixture> fixture_;
  /// The steps of its set-up that have run.
  std::vector<Command> steps_done_;
};

/// The executor of real processes. A process has one at a time.
class ProcessExecutor final : public Executor {
 public:
  explicit ProcessExecutor(unsigned jobs, const Cache& cache = {})
      : Executor(jobs, cache), supervisor_(jobs) {}
  /// Cleans up the last fixture, also after an error.
  ~ProcessExecutor() override;

  void end_held_starts() override { supervisor_.end_idle_servers(); }

 private:
  void start(const Command& command, const Job* /*run*/, Supervisor::Done done) override {
    supervisor_.submit(command, std::move(done));
  }
  void cancel() override { supervisor_.cancel(); }

  Supervisor supervisor_;
};

}  // namespace samegrind
