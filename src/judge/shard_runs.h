// The runs of a case, by the machines that they ran on. Shards may have had other toolchains,
// whose results differ by no fault of the program.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "engine/symbolizer.h"
#include "engine/valgrind/probe.h"
#include "model/sample.h"
#include "model/toolchain.h"
#include "runs/plan.h"
#include "runs/results/journal.h"

namespace samegrind {

/// What one shard has of a case. An unsharded run is one shard.
struct ShardRuns {
  /// "2/8".
  std::string name;
  /// The profiler, the architecture and the C library.
  Toolchain machine;
  CaseFacts facts;
  /// The usable ones, in the plan's order.
  Samples runs;
  Locator locate;
};

/// Shards that agree in their toolchains.
struct ToolchainGroup {
  Toolchain toolchain;
  Strings shards;
  Samples runs;
  std::vector<Locator> locators;

  /// Asks its shards in turn. It refers to this.
  [[nodiscard]] Locator locator() const;
};

/// What the shard's machine brings: all but the user's own build.
Toolchain system_toolchain_of(const ShardRuns& shard);

/// Shards without a usable run are left out.
std::vector<ToolchainGroup> group_by_toolchain(
    const std::vector<ShardRuns>& shards,
    const std::function<Toolchain(const ShardRuns&)>& toolchain_of);

// What `merge` cannot find out for itself, since it needs the binaries of this machine.

/// `runs` are the usable ones. `cpu` is the baseline's probe, if a golden file needs it.
CaseFacts facts_of(const ExpandedSuite& suite, const PlannedCase& planned, const Samples& runs,
                   const Profiler& profiler, const Probe* cpu, Symbolizer& symbolizer);

/// All that `merge` could ask DWARF to explain a difference between these runs and others.
AddressPlaces places_of(const Samples& runs, Symbolizer& symbolizer);

}  // namespace samegrind
