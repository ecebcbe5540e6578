#include "hunt/outcome.h"

#include <algorithm>
#include <array>

#include "model/function_names.h"
#include "valgrind/helpers.h"

namespace samegrind {
namespace {

bool may_be_cpu_variant(std::string_view name) {
  constexpr auto marks =
      std::to_array<std::string_view>({"_sse", "_ssse", "_avx", "_evex", "_erms", "_fma"});
  return is_unnamed(name) ||
         std::any_of(marks.begin(), marks.end(), [&](auto mark) { return contains(name, mark); });
}

}  // namespace

Aspect aspect_of(const FunctionKey& function) {
  Hasher hasher;
  for (const std::string_view text : {function.name, function.object, function.file})
    hasher.add(text);
  return hasher.finish().low | uint64_t{1} << 63U;
}

uint64_t Outcome::value_of(Aspect aspect) const {
  const auto it = std::lower_bound(aspects.begin(), aspects.end(), std::pair(aspect, uint64_t{0}));
  return it != aspects.end() && it->first == aspect ? it->second : 0;
}

Aspects differing(const Outcome& a, const Outcome& b, const Aspects& ignored) {
  std::vector<std::pair<Aspect, uint64_t>> changed;
  std::set_symmetric_difference(a.aspects.begin(), a.aspects.end(), b.aspects.begin(),
                                b.aspects.end(), std::back_inserter(changed));
  Aspects result;
  for (const auto& [aspect, value] : changed) {
    if (!ignored.contains(aspect)) result.insert(aspect);
  }
  return result;
}

Judged::Judged(const Strings& own_objects, bool whole_process, bool only_with_source)
    : own_(own_objects.begin(), own_objects.end()),
      whole_process_(whole_process),
      only_with_source_(only_with_source) {}

bool Judged::is_own(const FunctionKey& function) const {
  return own_.contains(function.object) && !(only_with_source_ && function.file == "???");
}

bool Judged::counts(const FunctionKey& function) const {
  return whole_process_ ? !is_apparatus(function.object) : is_own(function);
}

bool Judged::has_sites(std::string_view object) const {
  return whole_process_ || own_.contains(object);
}

bool is_apparatus(std::string_view object) {
  const std::string_view name = file_name(object);
  return name == "???" || name == preload_name || name.starts_with("vgpreload_");
}

void observe_functions(const Tally& tally, const Judged& judged, Outcome& outcome) {
  for (const auto& [key, function] : tally.functions) {
    if (!judged.is_own(key) && !is_apparatus(key.object) &&
        !file_name(key.object).starts_with("ld-")) {
      outcome.library_instructions += function.self[0];
      if (may_be_cpu_variant(key.name)) outcome.variant_instructions += function.self[0];
    }
    if (!judged.counts(key)) continue;
    outcome.instructions += function.self[0];
    Hasher hasher;
    for (const auto& [site, costs] : function.sites) {
      for (const uint64_t number : {site.address, site.line, costs[0]}) hasher.add(number);
    }
    for (const auto& [callee, count] : function.calls) {
      if (!judged.counts(callee)) continue;
      hasher.add(callee.name);
      hasher.add(count);
    }
    outcome.aspects.emplace_back(aspect_of(key), hasher.finish().low);
  }
}

}  // namespace samegrind
