// The small programs and libraries of ours that run under the profiler.
#pragma once

#include <string>

#include "model/suite.h"

namespace samegrind {

/// Found relative to samegrind's own executable. Throws a machine error if it is missing.
std::string helper_path(const std::string& name);

constexpr const char* preload_name = "libsamegrind-pins.so";

/// Without the tracer, keeps a forked child from counting its parent's work again.
constexpr const char* fork_library_name = "libsamegrind-fork.so";
/// Marks the body of a case, and gives it the same heap whatever other cases its program has.
constexpr const char* cases_library_name = "libsamegrind-cases.so";
/// Lists the cases of a harness that cannot, and runs one alone. It needs that for starts too.
constexpr const char* choice_library_name = "libsamegrind-choice.so";

/// Holds a start of the profiler, so that runs can be forked from it.
constexpr const char* start_library_name = "libsamegrind-start.so";
/// Varies how large blocks are placed and resized.
constexpr const char* blocks_library_name = "libsamegrind-blocks.so";
/// Keeps what libc spends on a constant text from following its address.
constexpr const char* constants_library_name = "libsamegrind-constants.so";

/// The same absolute path at a length that does not tell where it lies. The environment's size
/// moves the stack, and with it some instructions of libc and all simulated misses.
std::string padded_path(const std::string& path);

/// Adds one of our libraries to those that are preloaded.
void preload(Variables& env, const char* name);

/// An environment of `NAME=value` entries, with that library.
Strings with_preloaded(const Strings& environment, const char* name);

/// One in which the stack and the heap lie elsewhere. `layout` counts from 1 to `memory_layouts`.
Strings in_memory_layout(const Strings& environment, unsigned layout);
constexpr unsigned memory_layouts = 3;

/// The variables with those that make the preloaded library pin these sources; as they are if there
/// is none to pin.
Variables with_pins(Variables env, Sources pinned);

}  // namespace samegrind
