// What "the same" means for two runs of a program. A hunt goes by the same digests, but one
// function at a time; see tools/hunt/trial.h.
#pragma once

#include <array>
#include <set>
#include <string_view>

#include "model/sample.h"
#include "model/suite.h"

namespace samegrind {

/// How much of two runs' profiles is compared.
enum class Scope {
  /// All the canonical content.
  process,
  /// The instructions of own code at each address, and `own_calls`.
  own_costs,
  /// Which own functions ran, and how often they called each other.
  own_calls,
  /// Only what the runs print.
  nothing,
};

/// What differs on purpose between the runs.
enum class Across { repeats, settings, profilers };

struct SamenessRule {
  Scope scope = Scope::process;
  /// A thread schedule can cause a difference in that scope.
  bool advisory = false;
};

/// `runs` are all that are to be compared.
SamenessRule sameness_rule(const Program& program, Across across, const Samples& runs);

enum class Stream { output, errors };
inline constexpr std::array all_streams = {Stream::output, Stream::errors};

Digest digest_in(const Sample& run, Scope scope);
Digest digest_in(const Sample& run, Stream stream);

/// In their profiles, as far as the scope goes, and in what they print.
bool are_same(const Sample& a, const Sample& b, Scope scope);

/// Of the runs that differ from `reference` in a scope or a stream, the first of each kind.
template <typename Aspect>
Samples differing_from(const Sample& reference, const Samples& runs, Aspect aspect) {
  std::set<Digest> seen = {digest_in(reference, aspect)};
  Samples found;
  for (const Sample* run : runs) {
    if (seen.insert(digest_in(*run, aspect)).second) found.push_back(run);
  }
  return found;
}

/// Why libraries may cost otherwise in one run than in the other, by no fault of the program, as
/// the end of a sentence; empty if there is no such reason.
std::string_view excuse_for_libraries(const Sample& a, const Sample& b);

/// Equal for repeats that no rule tells apart, so that the files of one can speak for all.
Digest digest_for_every_rule(const Sample& run, bool with_layout);

}  // namespace samegrind
