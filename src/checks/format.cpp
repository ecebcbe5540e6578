#include "checks/format.h"

#include <fmt/core.h>

namespace samegrind {

Findings check_format(const Reading& reading) {
  Findings findings;
  for (const FormatProblem& problem : reading.problems) {
    findings.push_back({.check = Check::format,
                        .fault = Fault::profiler,
                        .message = fmt::format("Line {}: {}.", problem.line, problem.message),
                        .advice = "This is a fault of the profiler, or the file was damaged later.",
                        .profile_lines = {problem.line}});
  }
  return findings;
}

std::string profiler_advice(const Profile& profile) {
  const std::string name = replace_all(profile.creator, "callgrind", "valgrind");
  return fmt::format("This is a fault of the profiler{}, not of the program.",
                     name.empty() ? "" : " (" + name + ")");
}

}  // namespace samegrind
