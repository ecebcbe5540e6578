#include "checks/evidence.h"

namespace samegrind {

Digest digest_of_own(const Tally& own, Scope scope) {
  Hasher hasher;
  const auto add_key = [&](const FunctionKey& key) {
    for (const std::string_view text : {key.name, file_name(key.object), file_name(key.file)})
      hasher.add(text);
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

}  // namespace samegrind
