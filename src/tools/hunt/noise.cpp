#include "tools/hunt/noise.h"

#include <fmt/format.h>

#include <array>

#include "base/phrases.h"
#include "tools/hunt/culprit.h"

namespace samegrind {
namespace {

struct Telltale {
  std::string_view text;
  Source source;
  std::string_view name;
};

/// As `--trace-syscalls=yes` writes them.
constexpr auto telltales = std::to_array<Telltale>({
    {"sys_getrandom", Source::getrandom, "getrandom"},
    {"(/dev/urandom)", Source::getrandom, "open of /dev/urandom"},
    {"(/dev/random)", Source::getrandom, "open of /dev/random"},
    {"sys_clock_gettime", Source::time, "clock_gettime"},
    {"sys_gettimeofday", Source::time, "gettimeofday"},
    {"sys_time ", Source::time, "time"},
    {"sys_setitimer", Source::time, "setitimer"},
    {"sys_timer_settime", Source::time, "timer_settime"},
    {"sys_getpid", Source::pid, "getpid"},
});

/// glibc's malloc takes eight bytes, without blocking, for a key that decides no path.
bool is_key_of_malloc(std::string_view line) {
  return contains(line, "sys_getrandom") && contains(line, ", 8, 1 )");
}

}  // namespace

NoiseSuspects suspects_from_system_calls(TrialRunner& runner) {
  const Trial& traced =
      runner.run_one({.profiler_args = {"--trace-syscalls=yes"}}, "tracing system calls");
  const std::string log = stored_file(traced.measured, run_file::log);
  NoiseSuspects suspects;
  size_t keys = 0;
  for (std::string_view rest = log; !rest.empty();) {
    const std::string_view line = take_line(rest);
    if (is_key_of_malloc(line) && ++keys <= traced.measured.profiles.size()) continue;
    for (const Telltale& telltale : telltales) {
      // The tracer answers such a call. For one that sets a timer, that takes the scheduler.
      const bool is_held =
          (runner.hunted.traced & runner.hunted.pinned)
              .has(contains(telltale.name, "timer") ? Source::thread_schedule : telltale.source);
      if (!is_held && contains(line, telltale.text))
        suspects.emplace(telltale.source, telltale.name);
    }
  }
  return suspects;
}

Cause explain_noise(TrialRunner& runner, const Trial& a, const Trial& b,
                    std::optional<NoiseSuspects> suspects) {
  const bool shaken = b.conditions.varied.has(Source::thread_schedule);
  try {
    if (!suspects && !shaken) suspects = suspects_from_system_calls(runner);
  } catch (const BudgetSpent&) {
    // The rest of the evidence still stands.
  }
  Cause cause;
  cause.changes_result = differs_in_result(a, b, {});
  if (a.measured.has_free_threads() || b.measured.has_free_threads()) {
    cause.source = Source::thread_schedule;
    cause.evidence.emplace_back(
        shaken ? "With all else pinned, holding back a thread changed the result. The schedule "
                 "is not pinned here, so it cannot be changed back."
               : "The program has threads, and runs differ with all else pinned. The schedule is "
                 "not pinned here.");
    if (shaken)
      cause.variation =
          fmt::format("{}={}", name_of(Source::thread_schedule), b.conditions.variant);
  } else {
    if (suspects && suspects->size() == 1) cause.source = suspects->begin()->first;
    cause.evidence.emplace_back(
        runner.hunted.is_static && runner.hunted.traced.empty()
            ? "Runs differ, and a static executable is out of the reach of the preloaded pins."
            : "Runs differ although all that can be pinned is.");
  }
  for (const std::string& notice : b.measured.notices)
    cause.evidence.push_back("The tracer says that " + notice + ".");
  Strings calls;
  for (const auto& [source, name] : suspects.value_or(NoiseSuspects{})) calls.push_back(name);
  if (!calls.empty())
    cause.evidence.push_back("These system calls get past the pins: " + list_of(calls) + ".");
  for (std::string& line : other_differences(a, b, {})) cause.evidence.push_back(std::move(line));
  cause.culprit = find_culprit(runner, a, b, cause.source, {});
  for (const Trial* run : {&a, &b}) {
    if (!run->measured.profiles.empty()) cause.profiles.push_back(run->measured.profiles[0]);
  }
  return cause;
}

}  // namespace samegrind
