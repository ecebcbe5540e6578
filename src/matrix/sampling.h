// Keeps noise from deciding a verdict on totals.
//
// `determinism` judges the repeats as the suite has them. Their totals only serve if nothing but
// the program can have moved them. Otherwise further runs are made under `pins_for_totals`. Where
// those differ too, or the pins cannot be had, runs are added until it is clear on which side of
// each limit the median lies. Both sides of a comparison are measured in the same way.
#pragma once

#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "matrix/plan.h"
#include "measure/executor.h"
#include "model/measurement.h"

namespace samegrind {

/// The repeats of one program under one setting.
struct SampledCell {
  const PlannedProgram* planned = nullptr;
  PlannedRun first;
  std::span<Measurement> repeats;
  /// The baseline's usable runs under that setting, with only their costs.
  std::vector<Measurement> baseline;
  /// How the other side was measured.
  Sampling other_side = Sampling::repeats;
};

/// Whether anything may come to be judged by this program's totals.
bool is_sampled(const Plan& plan, const PlannedProgram& planned);

/// Whether the cell needs further runs. If not, its repeats say so from then on.
bool needs_samples(SampledCell& cell);

/// Whether another command would come to the same totals from this run, whatever its baseline.
bool has_settled_totals(const Measurement& run);

struct Sampler {
  Executor& executor;
  bool has_tracer = false;
  /// Its repeat lies past those of the plan.
  std::function<RunDescription(const PlannedRun&)> describe;
  /// Gives a run its costs and inputs, or makes it unusable. Its files are not needed after that.
  std::function<void(const PlannedRun&, Measurement&, const RunFiles&)> measure;
};

/// Gives the cells' repeats the costs of further runs. Returns false after an interrupt.
bool take_samples(const Sampler& sampler, const std::vector<SampledCell*>& cells);

}  // namespace samegrind
