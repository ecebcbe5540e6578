#pragma once

#include <map>
#include <mutex>
#include <string>
#include <vector>

#include "base/cache.h"
#include "runs/plan.h"

namespace samegrind {

/// How long a run of each case took last time, so that no long one is left for the end, when
/// the other cores have nothing to do. Any thread may call it.
class Durations {
 public:
  Durations(const Plan& plan, Cache cache);

  void note(size_t subject, const Ending& ending);
  /// Sorts indexes of those runs. Cases that were never timed come first.
  void put_longest_first(const std::vector<PlannedRun>& runs, std::vector<size_t>& order) const;
  void store() const;

 private:
  const Plan& plan_;
  Cache cache_;
  Digest key_;
  mutable std::mutex mutex_;
  /// By `Case::key`.
  std::map<std::string, uint64_t> milliseconds_;
};

}  // namespace samegrind
