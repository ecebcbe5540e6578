#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "model/golden.h"
#include "model/source.h"
#include "model/suite.h"
#include "profile/tally.h"

namespace samegrind {

/// For each own function, what DWARF says of the symbols that it ran in. There are several where
/// the profiler gives them one name, as it does the instances of a Rust generic.
using Sources = std::map<FunctionKey, std::vector<const FunctionSource*>>;

struct SnapshotInput {
  const Tally& tally;
  const ObjectFilter& is_own;
  const Sources& sources;
  const GoldenOptions& options;
  bool threaded = false;
  ThreadPolicy threads = ThreadPolicy::warn;
};

/// What a golden file would say of this run. Names lose what differs between compilers, and the
/// snapshot leaves out what follows a thread schedule.
Snapshot take_snapshot(const SnapshotInput& input);

/// The own objects in which code without debug information ran, which no default selection has.
std::set<std::string> unrecorded_code(const Tally& own, const Sources& sources);

/// The compilers and flags behind the functions, without paths or debug options.
std::set<std::string> compilers_of(const Sources& sources);

/// Whether a pattern of `functions` selects a function. A C++ name may go without its parameters,
/// return type and template arguments.
bool selects(const std::string& pattern, const std::string& function);

}  // namespace samegrind
