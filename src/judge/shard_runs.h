// The runs of a case, by the machines that they ran on. Shards may have had other toolchains,
// whose results differ by no fault of the program.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "model/sample.h"
#include "model/toolchain.h"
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

}  // namespace samegrind
