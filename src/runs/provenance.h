#pragma once

#include <string>

#include "base/process/command.h"
#include "engine/valgrind/profiler.h"
#include "model/report.h"

namespace samegrind {

/// "glibc 2.36".
std::string c_library_here();
/// The profiler, the architecture and the C library.
Toolchain machine_with(const Profiler& profiler);

/// The head of the repository around the folder; empty if it is not known.
std::string commit_of(const std::string& folder, CommandRunner& runner);
/// Of results that begin now, of the repository around `folder`.
Provenance provenance_of(const std::string& folder, const Profiler& profiler,
                         CommandRunner& runner);

/// In UTC: "2031-01-31T02:00:05.123456Z".
std::string time_now();

}  // namespace samegrind
