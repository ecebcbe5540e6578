#include "engine/format_check.h"

#include <fmt/format.h>

#include "profile/profile_file.h"

namespace samegrind {

Findings check_format(const Reading& reading) {
  Findings findings;
  const auto add = [&](const FormatProblem& problem, const char* advice, bool advisory) {
    findings.push_back({.check = Check::format,
                        .fault = Fault::profiler,
                        .message = fmt::format("Line {}: {}.", problem.line, problem.message),
                        .advice = advice,
                        .advisory = advisory,
                        .profile_lines = {problem.line}});
  };
  for (const FormatProblem& problem : reading.problems)
    add(problem, "This is a fault of the profiler, or the file was damaged later.", false);
  for (const FormatProblem& oddity : reading.oddities)
    add(oddity, "This is a fault of the profiler. The costs can be read all the same.", true);
  return findings;
}

Findings check_end(const Reading& reading, std::string_view path) {
  const std::optional<std::string> doubt = doubt_about_end(reading, path);
  if (!doubt) return {};
  return {{.check = Check::format,
           .fault = Fault::profiler,
           .message = "The profile may be cut short: " + *doubt + ".",
           .advice = "A whole file can look the same, so this only warns.",
           .advisory = true}};
}

std::string profiler_advice(const Profile& profile) {
  const std::string name = replace_all(profile.creator, "callgrind", "valgrind");
  return fmt::format("This is a fault of the profiler{}, not of the program.",
                     name.empty() ? "" : " (" + name + ")");
}

}  // namespace samegrind
