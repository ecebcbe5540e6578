#include "hunt/noise.h"

#include <fmt/core.h>

#include "base/phrases.h"
#include "hunt/culprit.h"

namespace samegrind {
namespace {

struct Telltale {
  std::string_view text;
  Factor factor;
  std::string_view name;
};

/// As `--trace-syscalls=yes` writes them.
constexpr auto telltales = std::to_array<Telltale>({
    {"sys_getrandom", Factor::getrandom, "getrandom"},
    {"(/dev/urandom)", Factor::getrandom, "open of /dev/urandom"},
    {"(/dev/random)", Factor::getrandom, "open of /dev/random"},
    {"sys_clock_gettime", Factor::time, "clock_gettime"},
    {"sys_gettimeofday", Factor::time, "gettimeofday"},
    {"sys_time ", Factor::time, "time"},
    {"sys_setitimer", Factor::time, "setitimer"},
    {"sys_timer_settime", Factor::time, "timer_settime"},
    {"sys_getpid", Factor::pid, "getpid"},
});

/// glibc's malloc takes eight bytes, without blocking, for a key that decides no path.
bool is_key_of_malloc(std::string_view line) {
  return contains(line, "sys_getrandom") && contains(line, ", 8, 1 )");
}

}  // namespace

NoiseSuspects suspects_from_system_calls(Laboratory& lab) {
  const Outcome& traced =
      lab.run_one({.profiler_args = {"--trace-syscalls=yes"}}, "tracing system calls");
  const std::string log = lab.file_of(traced, run_file::log);
  NoiseSuspects suspects;
  size_t keys = 0;
  for (std::string_view rest = log; !rest.empty();) {
    const std::string_view line = take_line(rest);
    if (is_key_of_malloc(line) && ++keys <= traced.profiles.size()) continue;
    for (const Telltale& telltale : telltales) {
      if (contains(line, telltale.text)) suspects.emplace(telltale.factor, telltale.name);
    }
  }
  return suspects;
}

Cause explain_noise(Laboratory& lab, const Outcome& a, const Outcome& b,
                    std::optional<NoiseSuspects> suspects) {
  const bool shaken = b.trial.varied.has(Factor::thread_schedule);
  try {
    if (!suspects && !shaken) suspects = suspects_from_system_calls(lab);
  } catch (const BudgetSpent&) {
    // The rest of the evidence still stands.
  }
  Cause cause;
  if (a.threaded || b.threaded) {
    cause.factor = Factor::thread_schedule;
    cause.evidence.emplace_back(
        shaken ? "With all else pinned, holding back a thread changed the result. A schedule "
                 "cannot be pinned, so it cannot be changed back."
               : "The program has threads, and runs differ with all else pinned. A schedule cannot "
                 "be pinned.");
    if (shaken)
      cause.variation = fmt::format("{}={}", name_of(Factor::thread_schedule), b.trial.variant);
  } else {
    if (suspects && suspects->size() == 1) cause.factor = suspects->begin()->first;
    cause.evidence.emplace_back(
        lab.subject.is_static
            ? "Runs differ, and a static executable is out of the reach of the preloaded pins."
            : "Runs differ although all that can be pinned is.");
  }
  Strings calls;
  for (const auto& [factor, name] : suspects.value_or(NoiseSuspects{})) calls.push_back(name);
  if (!calls.empty())
    cause.evidence.push_back("These system calls get past the pins: " + list_of(calls) +
                             ". libc makes some for itself, as in mkstemp.");
  for (std::string& line : other_differences(lab, a, b, {}))
    cause.evidence.push_back(std::move(line));
  cause.culprit = find_culprit(lab, a, b, cause.factor, {});
  for (const Outcome* run : {&a, &b}) {
    if (!run->profiles.empty()) cause.profiles.push_back(run->profiles[0]);
  }
  return cause;
}

}  // namespace samegrind
