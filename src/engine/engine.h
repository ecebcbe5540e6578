// What profiles a job. The executor starts the engine's command and waits for it; all else that is
// particular to a profiler lies behind this interface.
#pragma once

#include <optional>
#include <vector>

#include "engine/collect.h"
#include "engine/job.h"

namespace samegrind {

/// A sample that lacks its counts so far, with the profiles that they will come from.
struct Collected {
  Sample sample;
  RunFiles files;
};

/// Any thread may call it.
class Engine {
 public:
  virtual ~Engine() = default;

  [[nodiscard]] virtual EngineName name() const = 0;
  /// Writes what the job needs into its folder, and gives the command that makes it.
  [[nodiscard]] virtual Command prepare(Job& job) const = 0;
  /// After that command has ended: the job to make in its place, if its result cannot stand.
  [[nodiscard]] virtual std::optional<Job> replacement(const Job& job,
                                                       const Ending& ending) const = 0;
  /// Otherwise its samples, of which there may be any number.
  [[nodiscard]] virtual std::vector<Collected> collect(const Job& job,
                                                       const Ending& ending) const = 0;
};

}  // namespace samegrind
