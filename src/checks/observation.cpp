#include "checks/observation.h"

#include <algorithm>

namespace samegrind {

const Digest& Observation::digest(Scope scope) const {
  if (scope == Scope::process) return content;
  return scope == Scope::own_costs ? own_costs : own_calls;
}

bool Observation::is_own(std::string_view object) const {
  return std::find(own_objects.begin(), own_objects.end(), object) != own_objects.end();
}

Digest digest_of_own(const Tally& own, Scope scope) {
  Hasher hasher;
  const auto add_key = [&](const FunctionKey& key) {
    for (const std::string_view text : {key.name, key.object, key.file}) hasher.add(text);
  };
  for (const auto& [key, function] : own.functions) {
    add_key(key);
    hasher.add(function.calls.size());
    for (const auto& [callee, count] : function.calls) {
      add_key(callee);
      hasher.add(count);
    }
    if (scope == Scope::own_calls) continue;
    hasher.add(function.sites.size());
    for (const auto& [site, costs] : function.sites) {
      for (const uint64_t number : {site.address, site.line, costs[0]}) hasher.add(number);
    }
  }
  return hasher.finish();
}

bool any_threaded(const Observations& runs) {
  return std::any_of(runs.begin(), runs.end(),
                     [](const Observation* run) { return run->threaded; });
}

}  // namespace samegrind
