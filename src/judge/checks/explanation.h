// Why a measurement's total differs from its baseline's, from the two sides' costs by line.
#pragma once

#include <optional>
#include <string>

#include "model/baseline.h"
#include "model/breakdown.h"
#include "model/suite.h"

namespace samegrind {

class Explainer {
 public:
  /// The suite and the baseline must outlive it. A side that kept no costs by line has none here.
  Explainer(const Suite& suite, const Baseline& baseline, std::optional<Breakdown> before,
            std::optional<Breakdown> after);

  /// Gives the growth its lines, with their paths as a report shows them.
  void explain(Growth& growth) const;
  /// What else differs between the sides. `present` is for a golden file, which has no breakdown.
  [[nodiscard]] Strings other_changes(const Toolchain& present) const;
  /// The blocks of the workload that the change switches on, if the growth fails only by those.
  [[nodiscard]] Strings excusing_blocks(Growth growth) const;

 private:
  const Suite& suite_;
  const Baseline& baseline_;
  std::optional<Breakdown> before_;
  std::optional<Breakdown> after_;
};

}  // namespace samegrind
