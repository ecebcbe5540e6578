// The seccomp filter, which lets every call pass that no pin needs.
#pragma once

#include <set>

#include "tracer/call.h"

namespace samegrind::tracer {

/// Makes these calls of this process and all its descendants stop for the tracer. Throws if the
/// kernel refuses.
void install_filter(const std::set<long>& numbers);

/// Has a traced process add these calls to its own filter, and then make its call anew.
void widen_filter(Call& call, const std::set<long>& numbers);

}  // namespace samegrind::tracer
