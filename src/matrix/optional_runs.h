#pragma once

#include <mutex>
#include <set>
#include <vector>

#include "matrix/plan.h"

namespace samegrind {

/// The runs under the CPU models that `auto` adds. They are only made for a program that asks the
/// processor, which its first run shows, so they come after all the others. Positions count from
/// the shard's first run. Any thread may call this.
class OptionalRuns {
 public:
  /// A model that `selection` names runs for every program.
  OptionalRuns(const Plan& plan, const Selection& selection);

  [[nodiscard]] bool has(size_t position) const;
  /// Takes any run. If that decides its program's optional runs, returns those that are needless.
  std::vector<size_t> decide_by(size_t position, const Measurement& run);
  /// So far, in the order of the plan.
  [[nodiscard]] std::vector<size_t> wanted() const;
  /// Of the whole shard, as far as that is known by now.
  [[nodiscard]] size_t runs_to_make() const;

 private:
  const Plan& plan_;
  size_t others_ = 0;
  mutable std::mutex mutex_;
  std::set<size_t> wanted_;
};

}  // namespace samegrind
