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

}  // namespace samegrind::tracer_log
