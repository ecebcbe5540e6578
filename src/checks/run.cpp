#include "checks/run.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/phrases.h"

namespace samegrind {
namespace {

/// The lines with words in them, without Valgrind's "==pid==".
Strings lines_of(std::string_view text) {
  Strings lines;
  while (!text.empty()) {
    std::string_view line = take_line(text);
    const size_t digits_end = line.find_first_not_of("0123456789", 2);
    if ((line.starts_with("==") || line.starts_with("--")) && digits_end > 2 &&
        digits_end != std::string_view::npos && line.substr(digits_end, 2) == line.substr(0, 2)) {
      line.remove_prefix(digits_end + 2);
    }
    if (!trim(line).empty()) lines.emplace_back(trim(line).substr(0, 200));
  }
  return lines;
}

Strings last_words(const Remains& remains) {
  constexpr size_t most = 5;
  Strings details;
  const Strings errors = lines_of(remains.error_output);
  for (size_t i = errors.size() - std::min(errors.size(), most); i < errors.size(); ++i) {
    details.push_back("stderr: " + errors[i]);
  }
  const Strings log = lines_of(remains.profiler_log);
  for (size_t i = 0; i < std::min(log.size(), most); ++i) details.push_back("profiler: " + log[i]);
  return details;
}

bool any_costs(const Remains& remains) {
  return std::any_of(remains.readings.begin(), remains.readings.end(),
                     [](const Reading& reading) { return reading.profile.has_costs(); });
}

bool all_whole(const Remains& remains) {
  return std::all_of(remains.readings.begin(), remains.readings.end(),
                     [](const Reading& reading) { return reading.whole; });
}

/// A file can end between two parts and look whole, so the last dump must be there too.
bool is_cut_short(const Remains& remains) {
  bool reached_end = false;
  for (const Reading& reading : remains.readings) {
    if (reading.cut_short) return true;
    for (const Part& part : reading.profile.parts) reached_end = reached_end || part.is_final();
    if (!reading.profile.from_callgrind()) reached_end = true;
  }
  return all_whole(remains) && !reached_end;
}

Finding wrong_ending(const Program& program, const Remains& remains) {
  const Ending& ending = remains.ending;
  if (ending.kind == Ending::Kind::timed_out) {
    return {.message = fmt::format("The program did not finish within {:g}s.",
                                   static_cast<double>(program.timeout.count()) / 1000),
            .advice =
                "If it does not hang, raise `timeout` or --timeout: Callgrind slows a program "
                "about 50 times."};
  }
  if (contains(remains.profiler_log, "Possibly corrupted debuginfo")) {
    return {.fault = Fault::profiler,
            .message = "The profiler gave up on the program's debug information.",
            .advice =
                "This is a limit of the profiler. Build with -gdwarf-4, or use a newer Valgrind."};
  }
  if (remains.readings.empty() && contains(remains.error_output, "bad interpreter")) {
    return {.message = "The script's interpreter does not exist.",
            .advice = "Correct its first line."};
  }
  const bool profiler_spoke = remains.error_output.starts_with("valgrind: ") ||
                              contains(remains.profiler_log, "valgrind: ");
  if (remains.readings.empty() && profiler_spoke) {
    return {.fault = Fault::profiler,
            .message = fmt::format("The profiler {}.", describe(ending)),
            .advice = "The profiler could not run the program. Check its arguments."};
  }
  if (ending.kind == Ending::Kind::signalled) {
    return {.message = fmt::format("The program {}.", describe(ending)),
            .advice = "This is a fault of the program, unless it runs well without the profiler."};
  }
  return {.message = fmt::format("The program {}, not {}.", describe(ending), program.exit_code),
          .advice = "This is a fault of the program. If that status is right, set `exit_code`."};
}

std::optional<Finding> missing_profile(const Remains& remains) {
  if (remains.readings.empty()) {
    return Finding{.fault = Fault::profiler,
                   .message = "The run left no profile.",
                   .advice = "An `exec` that the profiler does not trace leaves none."};
  }
  if (is_cut_short(remains)) {
    return Finding{.fault = Fault::profiler,
                   .message = "The profile is cut short.",
                   .advice = "The profiler was killed or could not write."};
  }
  if (all_whole(remains) && !any_costs(remains)) {
    return Finding{
        .fault = Fault::suite,
        .message = "The profile has no costs: nothing was collected.",
        .advice = "Check the profiler's arguments, such as the name in --toggle-collect."};
  }
  return std::nullopt;
}

std::optional<Finding> lost_child(const Remains& remains) {
  if (remains.ending.left_processes) {
    return Finding{.message = "The program left processes running, which had to be ended.",
                   .advice = "This is a fault of the program: it must wait for its children."};
  }
  if (remains.lost_profiles == 0) return std::nullopt;
  return Finding{.message = fmt::format("{} of the program's processes left no profile.",
                                        remains.lost_profiles),
                 .advice =
                     "A process that gets SIGKILL, or outlives the program, leaves none. To judge "
                     "the rest, set `checks: {run: warn}`."};
}

}  // namespace

bool has_usable_profiles(const Remains& remains) {
  return all_whole(remains) && !missing_profile(remains);
}

Findings check_run(const Program& program, const Remains& remains) {
  std::optional<Finding> finding = remains.ending.exited_with(program.exit_code)
                                       ? missing_profile(remains)
                                       : wrong_ending(program, remains);
  if (!finding) finding = lost_child(remains);
  if (!finding) return {};
  finding->check = Check::run;
  finding->details = last_words(remains);
  return {*finding};
}

}  // namespace samegrind
