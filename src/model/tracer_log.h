// How each line of the tracer's log begins.
#pragma once

#include <string_view>

namespace samegrind::tracer_log {

/// Before the rest, on standard error.
constexpr std::string_view speaker = "samegrind-tracer: ";
/// It could not do what it was asked, and has ended the run.
constexpr std::string_view error = "error: ";
/// Something was out of its reach.
constexpr std::string_view note = "note: ";

/// No task could go on. The profiler's log then has the stack of each.
constexpr std::string_view deadlock = "deadlock";
/// With --watch-files, before the path of a file that the run read, made anew, or wrote to.
constexpr std::string_view read = "read: ";
constexpr std::string_view made = "made: ";
constexpr std::string_view changed = "changed: ";

}  // namespace samegrind::tracer_log
