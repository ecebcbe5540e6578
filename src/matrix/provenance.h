#pragma once

#include <string>

#include "model/results.h"
#include "process/command.h"
#include "valgrind/profiler.h"

namespace samegrind {

/// Of results that begin now, of the repository around `folder`.
Provenance provenance_of(const std::string& folder, const Profiler& profiler,
                         CommandRunner& runner);

/// In UTC: "2031-01-31T02:00:05.123456Z".
std::string time_now();

}  // namespace samegrind
