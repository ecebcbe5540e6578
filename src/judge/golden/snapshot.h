#pragma once

#include <set>
#include <string>

#include "engine/collect.h"
#include "engine/symbolizer.h"
#include "model/suite.h"
#include "profile/tally.h"

namespace samegrind {

struct SnapshotInput {
  const Tally& tally;
  const ObjectFilter& is_own;
  const FunctionSources& sources;
  const GoldenOptions& options;
  bool threaded = false;
  ThreadPolicy threads = ThreadPolicy::warn;
};

/// What a golden file would say of this run. Names lose what differs between compilers, and the
/// snapshot leaves out what follows a thread schedule.
Snapshot take_snapshot(const SnapshotInput& input);

/// The own objects in which code without debug information ran, which no default selection has.
std::set<std::string> unrecorded_code(const Tally& own, const FunctionSources& sources,
                                      size_t processes);

/// The compilers and flags behind the functions, without paths or debug options.
std::set<std::string> compilers_of(const FunctionSources& sources);

/// Of a usable run, while its files are in memory.
GoldenSample golden_sample_of(const Program& program, const Sample& run, const RunFiles& files,
                              Symbolizer& symbolizer);

}  // namespace samegrind
