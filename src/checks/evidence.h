// From profiles to the digests that runs are compared by, and back.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "model/observation.h"
#include "model/source.h"
#include "profile/tally.h"

namespace samegrind {

/// The way back to what the digests stand for.
struct Evidence {
  std::function<std::vector<Profile>(const Observation&)> profiles;
  /// The beginning of what the run printed.
  std::function<std::string(const Observation&, Stream)> printed;
  Locator locate;
};

/// Of a tally of own code alone. The folders that objects and sources lie in do not count.
Digest digest_of_own(const Tally& own, Scope scope);

}  // namespace samegrind
