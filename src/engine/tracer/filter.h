// The seccomp filter, which lets every call pass that no pin needs.
#pragma once

#include <sys/syscall.h>

#include <array>
#include <set>

#include "engine/tracer/call.h"

namespace samegrind::tracer {

/// The profiler makes these for itself all the time. They take no argument, so the first can carry
/// a mark with which they pass: the call's number, with its bytes reversed.
constexpr std::array<uint32_t, 2> markable_calls = {SYS_getpid, SYS_gettid};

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
