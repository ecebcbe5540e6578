// The heap's allocators, as a profile shows them.

#pragma once

#include <map>
#include <string>

#include "model/sample.h"
#include "profile/tally.h"

namespace samegrind {

class Symbolizer;

/// Counts each request to the heap once, however many layers it passes: it is a call into an
/// allocator from code that is not at work for one. It refers to the tally.
class AllocatorCalls {
 public:
  explicit AllocatorCalls(const Tally& tally);

  /// How much of the function's work is an allocator's, from 0 to 1.
  [[nodiscard]] double share_inside(const FunctionKey& function) const;
  /// How many of these calls are requests.
  [[nodiscard]] double requests(const FunctionKey& caller, const FunctionKey& callee,
                                uint64_t count) const;

  /// Why the profile cannot show all requests, as the end of a sentence; empty if it can.
  [[nodiscard]] std::string why_uncountable(const OwnCode& own, Symbolizer& symbolizer) const;

 private:
  const Tally& tally_;
  std::map<FunctionKey, double> inside_;
};

/// Whether a program calls it to get memory or to give it back, whoever's code it is.
bool is_allocator(const FunctionKey& function);

}  // namespace samegrind
