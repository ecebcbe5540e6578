// The seccomp filter, which lets every call pass that no pin needs.
#pragma once

#include <set>

#include "tracer/call.h"

namespace samegrind::tracer {

struct Filter {
  /// The calls that stop, or with `stops_others` the only ones that do not.
  std::set<long> numbers;
  bool stops_others = false;
};

/// For this process and all its descendants. Throws if the kernel refuses.
void install_filter(const Filter& filter);

/// Has a traced process add these calls to its own filter, and then make its call anew.
void widen_filter(Call& call, const std::set<long>& numbers);

}  // namespace samegrind::tracer
