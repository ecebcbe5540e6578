#include "model/observation.h"

#include <algorithm>

namespace samegrind {

const Digest& Observation::digest(Scope scope) const {
  if (scope == Scope::process) return content;
  return scope == Scope::own_costs ? own_costs : own_calls;
}

bool Observation::is_own(std::string_view object) const {
  return std::find(own_objects.begin(), own_objects.end(), object) != own_objects.end();
}

bool any_threaded(const Observations& runs) {
  return std::any_of(runs.begin(), runs.end(),
                     [](const Observation* run) { return run->threaded; });
}

}  // namespace samegrind
