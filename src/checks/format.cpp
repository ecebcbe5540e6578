#include "checks/format.h"

#include <fmt/core.h>

#include <algorithm>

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

Findings check_last_dump(const Profile& profile, std::string_view path) {
  const Part& last = profile.parts.back();
  if (!profile.from_callgrind() || last.trigger.empty() || last.is_final()) return {};
  // callgrind.out.PID.DUMP, perhaps with a thread and more after it.
  const Strings pieces = split(file_name(path), ".-");
  const std::string number = std::to_string(last.number);
  const auto names_dump = [&](const std::string& p) { return p == number || p == "p" + number; };
  if (pieces.size() > 1 && std::any_of(pieces.begin() + 1, pieces.end(), names_dump)) return {};
  return {{.check = Check::format,
           .fault = Fault::profiler,
           .message = fmt::format("The profile stops after dump {}, before the program's end.",
                                  last.number),
           .advice = "If it was written with --combine-dumps=yes, it is cut short.",
           .advisory = true}};
}

std::string profiler_advice(const Profile& profile) {
  const std::string name = replace_all(profile.creator, "callgrind", "valgrind");
  return fmt::format("This is a fault of the profiler{}, not of the program.",
                     name.empty() ? "" : " (" + name + ")");
}

}  // namespace samegrind
