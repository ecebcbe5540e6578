// What each member of a suite's values matters to. Storing a suite and telling whether two runs are
// the same both follow from these lists. Each list binds all the members of its type, so a new
// member does not compile until it is named here.
#pragma once

#include <map>
#include <string>

#include "base/digest.h"
#include "model/case.h"

namespace samegrind {

enum class MemberUse {
  /// `merge` needs it, and a run is another run with another value.
  judging,
  /// A run is another run with another value. It is not stored, as it may be a secret.
  running,
  /// The same, but the machines of a matrix's shards may differ in it.
  this_machine,
  /// It is stored, and counts towards a run's identity in another way or not at all.
  storing,
  nothing,
};

template <typename Visit>
void each_member(Program& program, Visit visit) {
  auto& [name, command, executable, cwd, stdin_path, read_only, env, exit_code, skip_code,
         children_may_crash, may_overlap, timeout, engine, profiler_args, own, threads, pins,
         dispatches, markers_required, compare_stdout, compare_stderr, discovered,
         shares_executable, fixture, locks, golden, limits, checks, unusable, region, cases,
         declared_harness, excluded_cases, measurements] = program;
  int64_t milliseconds = timeout.count();
  visit("name", name, MemberUse::judging);
  visit("command", command, MemberUse::running);
  visit("executable", executable, MemberUse::this_machine);
  visit("cwd", cwd, MemberUse::this_machine);
  visit("stdin", stdin_path, MemberUse::running);
  visit("read_only", read_only, MemberUse::nothing);
  visit("env", env, MemberUse::running);
  visit("exit_code", exit_code, MemberUse::running);
  visit("skip_code", skip_code, MemberUse::running);
  visit("children_may_crash", children_may_crash, MemberUse::running);
  visit("overlap", may_overlap, MemberUse::running);
  visit("timeout", milliseconds, MemberUse::this_machine);
  // The engine that results counts, however it was chosen.
  visit("engine", engine, MemberUse::storing);
  visit("profiler_args", profiler_args, MemberUse::running);
  visit("threads", threads, MemberUse::judging);
  visit("pin", pins.mask, MemberUse::running);
  visit("dispatches", dispatches, MemberUse::judging);
  visit("own", own, MemberUse::judging);
  visit("inline_markers", markers_required, MemberUse::running);
  visit("compare_stdout", compare_stdout, MemberUse::judging);
  visit("compare_stderr", compare_stderr, MemberUse::judging);
  visit("golden", golden, MemberUse::judging);
  visit("limits", limits, MemberUse::judging);
  // The levels that result count, wherever they were given.
  visit("checks", checks, MemberUse::storing);
  visit("unusable", unusable, MemberUse::nothing);
  visit("region", region, MemberUse::judging);
  visit("cases", cases, MemberUse::judging);
  // The cases that result count, from this as from `declared_harness`.
  visit("exclude_cases", excluded_cases, MemberUse::nothing);
  visit("measurements", measurements, MemberUse::judging);
  visit("discovered", discovered, MemberUse::storing);
  // Whether the program is forked counts, however that came about.
  visit("shares_executable", shares_executable, MemberUse::nothing);
  // `fixture` is not visited: what it makes counts among the files that a run reads.
  visit("locks", locks, MemberUse::nothing);
}

template <typename Visit>
void each_member(Case& subject, Visit visit) {
  auto& [program, id, command, profiler_args, problem, skipped, asks_cpu, notes, inlined_away] =
      subject;
  // `program` has its own list.
  visit("unit", id, MemberUse::judging);
  visit("command", command, MemberUse::running);
  visit("profiler_args", profiler_args, MemberUse::running);
  visit("problem", problem, MemberUse::storing);
  visit("skipped", skipped, MemberUse::storing);
  visit("asks_cpu", asks_cpu, MemberUse::running);
  visit("notes", notes, MemberUse::storing);
  visit("inlined_away", inlined_away, MemberUse::nothing);
}

template <typename Visit>
void each_member(Setting& setting, Visit visit) {
  auto& [name, hwcaps, env, cpu, is_optional] = setting;
  visit("name", name, MemberUse::judging);
  visit("hwcaps", hwcaps, MemberUse::judging);
  visit("cpu", cpu, MemberUse::judging);
  visit("is_optional", is_optional, MemberUse::judging);
  visit("env", env, MemberUse::running);
}

template <typename Visit>
void each_member(Waiver& waiver, Visit visit) {
  auto& [check, program, measurement, setting, function, profiler, reason, until, place, commit,
         pattern, percent] = waiver;
  visit("check", check, MemberUse::judging);
  visit("program", program, MemberUse::judging);
  visit("measurement", measurement, MemberUse::judging);
  visit("setting", setting, MemberUse::judging);
  visit("function", function, MemberUse::judging);
  visit("profiler", profiler, MemberUse::judging);
  visit("reason", reason, MemberUse::judging);
  visit("until", until, MemberUse::judging);
  visit("place", place, MemberUse::storing);
  visit("commit", commit, MemberUse::storing);
  visit("pattern", pattern, MemberUse::judging);
  visit("percent", percent, MemberUse::judging);
}

/// What changes a run belongs in `Program`, also if its key stands at the top of a suite.
template <typename Visit>
void each_member(Suite& suite, Visit visit) {
  auto& [path, folder, profiler, repeats, golden_dir, settings, checks, waivers, programs, keep,
         compress, build, workload, discovery, secrets] = suite;
  visit("path", path, MemberUse::storing);
  visit("folder", folder, MemberUse::nothing);
  // The profiler that is found counts, not its name.
  visit("profiler", profiler, MemberUse::nothing);
  visit("repeats", repeats, MemberUse::judging);
  visit("golden_dir", golden_dir, MemberUse::storing);
  visit("checks", checks, MemberUse::storing);
  visit("waivers", waivers, MemberUse::storing);
  visit("keep", keep, MemberUse::judging);
  visit("workload", workload, MemberUse::judging);
  visit("compress", compress, MemberUse::nothing);
  // The rest are not visited. `settings`, `programs` and `discovery` count as they are expanded,
  // what `build` builds counts, and `secrets` count where they are used.
}

/// Where two values are to be told apart. Between machines, the folders that files lie in do not
/// count.
enum class IdentityOn { this_machine, any_machine };

/// As text, which is only good for comparing and may hold secrets.
std::string identity_of(Case subject, IdentityOn place);
std::string identity_of(Setting setting, IdentityOn place);
std::string identity_of(Waiver waiver);
/// The suite's own members that shards must agree in, as text by their names.
std::map<std::string, std::string> identity_of(Suite suite);

}  // namespace samegrind
