// The small programs and libraries of ours that run under the profiler.
#pragma once

#include <string>

#include "model/suite.h"

namespace samegrind {

/// Found relative to samegrind's own executable. Throws a machine error if it is missing.
std::string helper_path(const std::string& name);

constexpr const char* preload_name = "libsamegrind-pins.so";

/// The variables with those that make the preloaded library pin these sources; as they are if there
/// is none to pin.
Variables with_pins(Variables env, Sources pinned);

}  // namespace samegrind
