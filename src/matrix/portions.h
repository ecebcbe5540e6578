// The runs of a program, by the machines that they ran on. Shards may have had other toolchains,
// whose results differ by no fault of the program.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "model/measurement.h"
#include "model/toolchain.h"
#include "store/journal.h"

namespace samegrind {

/// What one shard has of a program. An unsharded run has one portion.
struct Portion {
  /// "2/8".
  std::string shard;
  /// The profiler, the architecture and the C library.
  Toolchain machine;
  ProgramFacts facts;
  /// The usable ones, in the plan's order.
  Measurements runs;
  Locator locate;
};

/// Portions that agree in their toolchains.
struct PortionGroup {
  Toolchain toolchain;
  Strings shards;
  Measurements runs;
  std::vector<Locator> locators;

  /// Asks its portions in turn. It refers to this.
  [[nodiscard]] Locator locator() const;
};

/// What the portion's machine brings: all but the user's own build.
Toolchain system_toolchain_of(const Portion& portion);

/// Portions without a usable run are left out.
std::vector<PortionGroup> group_portions(
    const std::vector<Portion>& portions,
    const std::function<Toolchain(const Portion&)>& toolchain_of);

}  // namespace samegrind
