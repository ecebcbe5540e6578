#include "judge/difference/aspects.h"

#include <algorithm>
#include <iterator>

#include "engine/counts.h"

namespace samegrind {

Aspect aspect_of(Stream stream) { return 1 + static_cast<Aspect>(stream); }

Aspect aspect_of(const FunctionKey& function) {
  Hasher hasher;
  for (const std::string_view text : {function.name, function.object, function.file})
    hasher.add(text);
  return hasher.finish().low | uint64_t{1} << 63U;
}

AspectDigests aspect_digests_of(const Sample& run, const Tally& tally,
                                const FunctionFilter& counts) {
  AspectDigests digests = {{ending_aspect, digest_of(describe(run.ending)).low}};
  if (!run.is_usable()) return digests;
  for (const Stream stream : all_streams)
    digests.emplace_back(aspect_of(stream), digest_in(run, stream).low);
  for (const auto& [key, function] : tally.functions) {
    if (counts(key))
      digests.emplace_back(aspect_of(key), digest_of_function(key, function, counts, true).low);
  }
  std::sort(digests.begin(), digests.end());
  return digests;
}

Aspects differing_aspects(const AspectDigests& a, const AspectDigests& b, const Aspects& ignored) {
  AspectDigests changed;
  std::set_symmetric_difference(a.begin(), a.end(), b.begin(), b.end(),
                                std::back_inserter(changed));
  Aspects result;
  for (const auto& [aspect, digest] : changed) {
    if (!ignored.contains(aspect)) result.insert(aspect);
  }
  return result;
}

}  // namespace samegrind
